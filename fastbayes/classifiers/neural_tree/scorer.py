"""A tree, packed for its kernel."""

import numpy as np

from fastbayes_kernels.arrays import aligned_zeros
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING
from fastbayes_kernels.columns.tiles import TILE
from fastbayes_kernels.scoring.normalising import Form, Output
from fastbayes_kernels.scoring.trees import NODE, descend_tree

from ...base.scorer import Scorer
from ...features.encoder import Encoded, Encoder
from ...features.schema import Schema
from ...tables.states import Bins
from .tree import Node, leaves


class TreeScorer(Scorer):
    """It reads only the columns on which the tree splits."""

    def __init__(self, root: Node, schema: Schema) -> None:
        self.prior = root.counts / root.counts.sum()
        attributes = {name: own.states for name, own in schema.features.items() if own.states is not None}
        names, states, inner = (
            list(attributes),
            list(attributes.values()),
            [node for node in root.walk() if node.children],
        )
        used = sorted({node.attribute for node in inner} or [0], key=lambda at: (isinstance(states[at], Bins), at))
        found, features = list(leaves(root)), {names[at]: schema.features[names[at]] for at in used}
        numeric = {name: own for name, own in features.items() if isinstance(own.states, Bins)}
        super().__init__(schema, Encoder({name: own for name, own in features.items() if name not in numeric}, numeric))
        numbers = {id(node): at for at, node in enumerate(inner)} | {
            id(leaf.node): ~at for at, leaf in enumerate(found)
        }
        nodes, branches = [], [] if inner else [~0]
        for node in inner:
            own, column = states[node.attribute], used.index(node.attribute)
            if isinstance(own, Bins):
                nodes.append((column, len(used), len(branches), own.cuts[node.route[FIRST_CODE:].argmax() - 1]))
            else:
                nodes.append((len(used), column, len(branches), np.nan))
            route = [node.route[MISSING], 1, 0] if isinstance(own, Bins) else node.route.tolist()
            branches += [numbers[id(node.children[branch])] for branch in route]
        self.nodes, self.branches = (
            np.array(nodes or [(len(used), len(used), 0, np.nan)], NODE),
            np.array(branches, np.int32),
        )
        self.probabilities = np.array([leaf.probabilities for leaf in found])
        with np.errstate(divide="ignore"):
            self.logs, self.labels = np.log(self.probabilities), self.probabilities.argmax(axis=1).astype(np.uint32)

    def score(self, encoded: Encoded, output: Output) -> int:
        (batch, records, tallies), place = encoded, output.start
        scores, width = self.probabilities if output.form == Form.PROBABILITIES else self.logs, len(records) + 1
        tree = len(self.encoder.states), self.encoder.ranges, self.nodes, self.branches, scores, self.labels
        work = aligned_zeros(width, TILE), np.empty(width, np.int64)
        descend_tree(records, *tree, batch.rows, place, *work, output.scores, output.best, tallies)
        return 0

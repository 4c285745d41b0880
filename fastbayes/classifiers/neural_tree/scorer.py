"""A tree, packed for its kernel."""

from collections.abc import Mapping, Sequence

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers, aligned_zeros
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING, Columns
from fastbayes_kernels.columns.tiles import TILE
from fastbayes_kernels.scoring.normalising import PROBABILITIES
from fastbayes_kernels.scoring.trees import NODE, descend_tree

from ...base.scorer import Output, Scorer
from ...features.encoder import Encoder
from ...tables.batch import Batch
from ...tables.states import Bins, States
from .tree import Node, leaves


class TreeScorer(Scorer):
    """It reads only the columns on which the tree splits."""

    def __init__(
        self,
        root: Node,
        attributes: Mapping[str, States],
        ranges: Mapping[str, Floats],
        classes: States,
        inputs: Sequence[str],
        target: str | None,
    ) -> None:
        self.classes, self.inputs, self.target, self.prior = classes, inputs, target, root.counts / root.counts.sum()
        names, states, inner = (
            list(attributes),
            list(attributes.values()),
            [node for node in root.walk() if node.children],
        )
        used = sorted({node.attribute for node in inner} or [0], key=lambda at: (isinstance(states[at], Bins), at))
        discrete, found = [states[at] for at in used if not isinstance(states[at], Bins)], list(leaves(root))
        dates = {place for place, at in enumerate(used) if getattr(states[at], "dates", False)}
        self.used, self.encoder = [names[at] for at in used], Encoder(discrete, len(used) - len(discrete), dates)
        self.ranges = np.array([ranges.get(name, (0.0, 0.0)) for name in self.used], float)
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

    def number_ranges(self) -> Floats:
        return self.ranges[len(self.encoder.states) :]

    def score(self, batch: Batch, records: Columns, output: Output, place: int, tallies: Integers) -> int:
        scores, width = self.probabilities if output.form == PROBABILITIES else self.logs, len(records) + 1
        tree = len(self.encoder.states), self.ranges, self.nodes, self.branches, scores, self.labels
        work = aligned_zeros(width, TILE), np.empty(width, np.int64)
        descend_tree(records, *tree, batch.rows, place, *work, output.scores, output.best, tallies)
        return 0

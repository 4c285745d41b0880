"""A tree, packed for its kernel."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from fastbayes_kernels.arrays import Records
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING
from fastbayes_kernels.scoring.normalising import Output
from fastbayes_kernels.scoring.trees import SPLIT, PackedTree, ThresholdBranch, descend_tree, work_size

from ...base.scorer import Scorer
from ...features.encoder import Encoded, Encoder
from ...features.schema import Schema
from ...tables.states import Bins
from .tree import Node, Split, leaves


class TreeScorer(Scorer):
    """It reads only the columns on which the tree splits: categories as codes, and then numbers as they are."""

    def __init__(self, schema: Schema, root: Node) -> None:
        inner_nodes = {node: node.split for node in root.walk() if node.split is not None}
        super().__init__(schema, _encoder_for(schema, {split.attribute for split in inner_nodes.values()}))
        self.prior = root.counts / root.counts.sum()

        all_leaves = list(leaves(root))
        numbers = {node: index for index, node in enumerate(inner_nodes)}
        numbers |= {leaf.node: ~index for index, leaf in enumerate(all_leaves)}
        splits, branches = self._pack_splits(inner_nodes, numbers)
        probabilities = np.array([leaf.probabilities for leaf in all_leaves])
        with np.errstate(divide="ignore"):
            log_probabilities = np.log(probabilities)
        self._packed = PackedTree(
            splits=splits,
            branches=branches,
            probabilities=probabilities,
            log_probabilities=log_probabilities,
            labels=probabilities.argmax(axis=1).astype(np.uint32),
            coded_columns=len(self.encoder.states),
            ranges=self.encoder.ranges,
        )
        self._work_size = work_size(len(self.used))

    def _pack_splits(
        self, inner_nodes: Mapping[Node, Split], numbers: Mapping[Node, int]
    ) -> tuple[Records, NDArray[np.int32]]:
        """numbers: how a branch refers to each node."""
        names = list(self.schema.features)
        columns = {name: column for column, name in enumerate(self.used)}
        no_column = len(columns)
        if not inner_nodes:  # the kernel takes at least one step
            return np.array([(no_column, no_column, 0, np.nan)], SPLIT), np.array([~0], np.int32)

        splits = []
        branches: list[int] = []
        for node, split in inner_nodes.items():
            name = names[split.attribute]
            states = self.schema.features[name].states
            if isinstance(states, Bins):
                splits.append((columns[name], no_column, len(branches), split.threshold(states.cuts)))
                route = _comparison_route(split)
            else:
                splits.append((no_column, columns[name], len(branches), np.nan))
                route = split.route.tolist()
            branches += [numbers[node.children[branch]] for branch in route]
        return np.array(splits, SPLIT), np.array(branches, np.int32)

    def score(self, encoded: Encoded, output: Output) -> int:
        batch, records, tallies = encoded
        descend_tree(records, batch.rows, self._packed, np.zeros(self._work_size), output, tallies)
        return 0


def _encoder_for(schema: Schema, attributes: set[int]) -> Encoder:
    """A tree without a split reads its first attribute, so that it too refuses a table of something else."""
    features = list(schema.features.items())
    coded = {}
    numeric = {}
    for attribute in sorted(attributes) or [0]:
        name, feature = features[attribute]
        if isinstance(feature.states, Bins):
            numeric[name] = feature
        else:
            coded[name] = feature
    return Encoder(coded, numeric)


def _comparison_route(split: Split) -> list[int]:
    """The branch for each outcome of comparing a number with its threshold."""
    route = [0] * len(ThresholdBranch)
    route[ThresholdBranch.MISSING] = split.route[MISSING]
    route[ThresholdBranch.UP_TO] = split.route[FIRST_CODE]
    route[ThresholdBranch.ABOVE] = split.route[-1]
    return route

"""From a table to a fitted tree: code the rows, train the networks, grow the tree and prune it."""

from collections.abc import Sequence
from typing import NamedTuple

from fastbayes_kernels.arrays import Floats

from ...errors import TooLargeError
from ...features.discrete import CodedTable, discretise
from ...randomness import generator_for
from ...tables.matching import by_name
from ...tables.types import ColumnLike, TableLike
from .choosers import ByDerivatives, TrainedNetworks
from .coding import default_coding, original_coding
from .derivatives import summarise_derivatives
from .feed_forward import FeedForward, LayerParameters
from .growing import Bud, grow
from .options import TreeOptions
from .parameters import FittedTree, attribute_states
from .pessimistic import prune_pessimistically
from .pruning import cut_to_size
from .rows import WeightedRows
from .selecting import explained_share, select_tree
from .strengths import derivative_strengths, overall_strengths
from .training import is_lost, train
from .tree import Node

MOST_CLASSES = 200
_MOST_ATTEMPTS = 3
_MOST_ROWS_TO_RETRY = 1024
_LITTLE_EXPLAINED = 0.25


class _Attempt(NamedTuple):
    root: Node
    strengths: Floats
    networks: Sequence[FeedForward]
    steps: int


def fit_tree(data: TableLike, y: ColumnLike, sample_weight: ColumnLike | None, options: TreeOptions) -> FittedTree:
    schema, table = discretise(data, options.columns, y, sample_weight)
    attributes = list(attribute_states(schema).values())
    classes = len(schema.classes)
    if classes > MOST_CLASSES:
        raise TooLargeError(f"The target has {classes:,} classes; a tree takes up to {MOST_CLASSES}.")

    rows = _load_rows(table)
    if options.is_original:
        given = by_name(options.codes, list(table.states), "codes")
        coding = original_coding(table.states, rows.codes, given)
    else:
        coding = default_coding(attributes, classes, rows)

    generator = generator_for(options.seed)
    rows = rows.shuffled(generator)
    attempts = []
    for _ in range(_MOST_ATTEMPTS):
        networks, steps = train(coding, rows, options.recipe, generator)
        attempts.append(_grow_by(TrainedNetworks(networks, coding, attributes), steps, rows, classes, options))
        if options.is_original or not _has_missed(attempts[-1], rows):
            break
    best = max(attempts, key=lambda attempt: explained_share(attempt.root))

    # One more network shows what the constraints do to the derivatives.
    plain_recipe = options.recipe._replace(networks=1, weight_penalty=0.0, derivative_penalty=0.0, max_steps=best.steps)
    (unconstrained,), _ = train(coding, rows, plain_recipe, generator)
    return FittedTree(
        schema=schema,
        root=best.root,
        strengths=best.strengths,
        derivatives=summarise_derivatives([unconstrained, best.networks[0]], coding, attributes, rows),
        networks=[LayerParameters.of(network) for network in best.networks],
        steps=best.steps,
    )


def _grow_by(guide: TrainedNetworks, steps: int, rows: WeightedRows, classes: int, options: TreeOptions) -> _Attempt:
    if options.is_original:
        root = _original_tree(guide, rows, classes, options)
        strengths = derivative_strengths(guide.networks, guide.coding, rows)
    else:
        root = select_tree(guide, rows, classes, options.limits, options.prune)
        strengths = overall_strengths(guide.networks, guide.coding, guide.attributes, rows)
    return _Attempt(root, strengths, guide.networks, steps)


def _has_missed(attempt: _Attempt, rows: WeightedRows) -> bool:
    """Whether the networks only learned a small table by heart. From another start they may yet find a concept."""
    is_small = rows.total_weight <= _MOST_ROWS_TO_RETRY
    return is_small and is_lost(attempt.strengths) and explained_share(attempt.root) < _LITTLE_EXPLAINED


def _original_tree(guide: TrainedNetworks, rows: WeightedRows, classes: int, options: TreeOptions) -> Node:
    limits = options.limits
    root = grow(Bud.root(rows, classes), ByDerivatives(guide, limits.min_weight), limits)
    if options.prune:
        prune_pessimistically(root)
    return root if limits.max_leaves is None else cut_to_size(root, limits.max_leaves)


def _load_rows(table: CodedTable) -> WeightedRows:
    codes, weights = table.load()
    is_weighted = (weights != 1).any()
    return WeightedRows(codes, weights if is_weighted else None)

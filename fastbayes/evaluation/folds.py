"""Deal a table's rows into folds."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers

from ..errors import InputError

MOST_FOLDS = 100


class Fold(NamedTuple):
    """Which rows are learned from, and which are tested on."""

    is_training: np.ndarray
    is_test: np.ndarray


class Folds(NamedTuple):
    blocks: np.ndarray  # each row's number of its block, in one byte
    size: int  # the number of folds
    is_forward: bool = False  # then there is one more block, and a fold learns only from those before its own

    def each(self) -> Iterator[Fold]:
        for block in range(self.size):
            if self.is_forward:
                yield Fold(self.blocks <= block, self.blocks == block + 1)
            else:
                yield Fold(self.blocks != block, self.blocks == block)


def stratified_folds(strata: Integers, folds: int, generator: np.random.Generator) -> Folds:
    """The rows of each stratum are shuffled and dealt out in turn."""
    if len(strata) < folds:
        raise InputError(f"{folds} folds need at least as many rows, but there are {len(strata)}.")
    shuffled = generator.permutation(len(strata))
    order = shuffled[np.argsort(strata[shuffled], kind="stable")]
    blocks = np.empty(len(strata), np.uint8)
    blocks[order] = np.arange(len(strata)) % folds
    return Folds(blocks, folds)


def grouped_folds(groups: Integers, folds: int, generator: np.random.Generator) -> Folds:
    """Whole groups are dealt out from the largest down, to and fro, which keeps the folds near one size."""
    _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if len(sizes) < folds:
        raise InputError(f"{folds} folds need at least as many groups, but there are {len(sizes)}.")
    shuffled = generator.permutation(len(sizes))
    order = shuffled[np.argsort(-sizes[shuffled], kind="stable")]
    turns = np.arange(len(sizes)) % (2 * folds)
    blocks = np.empty(len(sizes), np.uint8)
    blocks[order] = np.minimum(turns, 2 * folds - 1 - turns)
    return Folds(blocks[groups], folds)


def forward_folds(times: Floats, folds: int) -> Folds:
    """The blocks have about as many rows each, and rows of one time are never parted."""
    distinct, places, sizes = np.unique(times, return_inverse=True, return_counts=True)
    if len(distinct) <= folds:
        raise InputError(f"{folds} folds in time need at least {folds + 1} times, but there are {len(distinct)}.")
    steps = np.arange(1, folds + 1)
    middles = sizes.cumsum() - sizes / 2
    starts = np.searchsorted(middles, len(times) * steps / (folds + 1))  # of the later blocks, among the times
    # Even where one time has most of the rows, every block gets a time of its own.
    starts = np.maximum.accumulate(np.clip(starts - steps, 0, len(distinct) - folds - 1)) + steps
    return Folds(np.searchsorted(starts, places, side="right").astype(np.uint8), folds, is_forward=True)

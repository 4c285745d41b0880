"""The rows of a search: their order, their resampling, and how weights stand for repeated rows."""

import numpy as np

from fastbayes_kernels.arrays import Floats

from ....features.discrete import CodedRows
from ....statistics.labelling import UNWEIGHTED
from ..tabulating import exactly_addable

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)  # its fraction, in 64 bits: the usual multiplier of a hash
_HASH_SHIFT = np.uint64(29)
_MOST_REPEATED_CELLS = 2**23
_MOST_REPEATS = 4  # of the average row, in a table that is too large for that limit
_MOST_COUNTED = 2**53  # whole numbers up to here are exact in a float


def _standard_order(codes: np.ndarray) -> np.ndarray:
    """By a hash of each row's cells, which is faster than sorting by each column."""
    hashes = np.zeros(codes.shape[1], np.uint64)
    for column in codes:
        hashes = (hashes ^ (hashes >> _HASH_SHIFT) ^ column) * _GOLDEN_RATIO
    return hashes.argsort()


def distinct_rows(rows: CodedRows) -> CodedRows:
    """Each row once, with the weight of all its copies, in the standard order."""
    order = _standard_order(rows.codes)
    codes = rows.codes.take(order, axis=1)
    is_new = np.zeros(len(order), bool)
    is_new[0] = True
    for column in codes:
        is_new[1:] |= column[1:] != column[:-1]
    weights = exactly_addable(rows.weights)[order] if len(rows.weights) else np.ones(len(order))
    return CodedRows(codes.compress(is_new, axis=1), np.add.reduceat(weights, np.flatnonzero(is_new)))


def are_counts(weights: Floats) -> bool:
    return bool(weights.sum() <= _MOST_COUNTED and not (weights % 1).any())


def _room_for_repeats(rows: CodedRows) -> int:
    variables, length = rows.codes.shape
    return max(_MOST_REPEATED_CELLS // variables, _MOST_REPEATS * length)


def _repeated_if_small(rows: CodedRows) -> CodedRows:
    """Bit sets count plain rows many times faster than weights can be added."""
    if rows.weights.sum() > _room_for_repeats(rows) or not are_counts(rows.weights):
        return rows
    return CodedRows(rows.codes.repeat(rows.weights.astype(np.int64), axis=1), UNWEIGHTED)


def arrange(rows: CodedRows, for_resampling: bool = False) -> CodedRows:
    """The rows as a search takes them. No random draw then depends on their order in the table."""
    if len(rows.weights):
        return _repeated_if_small(distinct_rows(rows))
    if for_resampling or not rows.codes.all():
        return CodedRows(rows.codes.take(_standard_order(rows.codes), axis=1), UNWEIGHTED)
    return rows


def resample(rows: CodedRows, generator: np.random.Generator) -> CodedRows:
    """A bootstrap replicate: as many rows as the weights stand for, drawn with replacement."""
    if not len(rows.weights):
        length = rows.codes.shape[1]
        drawn = np.sort(generator.integers(length, size=length))
        return CodedRows(rows.codes.take(drawn, axis=1), UNWEIGHTED)
    total = float(rows.weights.sum())
    counts = generator.multinomial(round(min(total, _MOST_COUNTED)), rows.weights / total)
    replicate = CodedRows(rows.codes, counts.astype(np.float64) * max(1.0, total / _MOST_COUNTED))
    return _repeated_if_small(replicate.filter(counts > 0))


def split_rows_with_gaps(rows: CodedRows) -> CodedRows:
    """Each row with a gap, as copies of a weight of at most one, so that every copy has its gaps drawn anew.

    One draw for a heavy row would pass for strong evidence. If the copies would be too many, all weights shrink alike.
    """
    if not len(rows.weights):
        return rows
    has_gap = ~rows.codes.all(axis=0)
    excess = rows.weights[has_gap].sum() / _room_for_repeats(rows)
    weights = rows.weights / max(1.0, excess)
    copies = np.where(has_gap, np.ceil(weights), 1).astype(np.int64)
    return CodedRows(rows.codes.repeat(copies, axis=1), (weights / copies).repeat(copies))


def observed_share(rows: CodedRows) -> float:
    """Of the cells, by weight."""
    if not len(rows.weights):
        return np.count_nonzero(rows.codes) / rows.codes.size
    observed = np.count_nonzero(rows.codes, axis=0)
    return float(np.average(observed, weights=rows.weights)) / len(rows.codes)

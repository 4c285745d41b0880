"""A sum of terms, laid out for `score_terms`."""

from enum import IntEnum
from typing import NamedTuple

from ..arrays import Codes, Floats, Integers, Records, records

TERM = records(
    "kind",  # a TermKind
    "first_row",  # in the table
    "first_cut",  # of bins, among all the cuts
    "cuts",
    "below",  # the cells of a grid on each side of its centre
    "above",
    floats=("centre", "scale", "low", "high"),  # of a grid; and the training range
)
MOST_AXES = 3  # of an interaction
LOG_ODDS_ONLY = 1  # as the padded number of classes


class TermKind(IntEnum):
    CATEGORIES = 0
    BINS = 1
    GRID = 2
    GAUSSIAN = 3


class Density(IntEnum):
    """A Gaussian's term in one class is PEAK - ((x - MEAN) * SCALE) ** 2, or IF_MISSING."""

    MEAN = 0
    SCALE = 1
    PEAK = 2
    IF_MISSING = 3


DENSITY_FIELDS = len(Density)


class PackedTerms(NamedTuple):
    """`padded` is the number of classes, rounded up to whole vectors.

    Or it is LOG_ODDS_ONLY: of two classes, only the second one's values are kept, since the first one's are zero.
    """

    terms: Records  # a TERM for each column, with the Gaussians last
    cuts: Floats
    table: Floats  # (codes of all columns and cells of all interactions, padded). Row UNKNOWN is zero
    densities: Floats  # (Gaussians, classes, DENSITY_FIELDS)
    intercept: Floats  # (padded,)


class PackedInteractions(NamedTuple):
    """An axis is one way to join a column's codes into groups. Interactions that group a column alike share an axis."""

    first_axes: Integers  # (looked-up columns + 1,): where each column's axes start
    first_groups: Integers  # (axes + 1,): where each axis starts in `groups`
    groups: Codes  # for each axis, the group of each code; and then two vectors of padding
    axes: Integers  # (interactions, MOST_AXES)
    strides: Integers  # (interactions, MOST_AXES), in the flat table. A pair's last is zero
    first_cells: Integers  # (interactions,), in the flat table

"""An axis groups a column's states, and says how a term's values along it are expected to vary.

The prior has three shapes, each of which a term scales by a variance of its own. Along a number they are a line, in its
value and in its rank; a random walk over the groups; and independent groups. Along categories, all are the last.

The basis is orthonormal under the training shares, so the likelihood's Hessian is nearly diagonal in it, and each shape
is taken to be diagonal too. It leaves out the constant, which belongs to the terms of lower order.
"""

import functools
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Codes, Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING

from .marginals import Marginal

SHAPES = 3
LINE = 0
WALK = 1
ROUGH = 2

_MOST_CENTRED_CATEGORIES = 16  # past this each category is a direction of its own, and no matrix is needed
_ROWS_IN_GROUPING = 0.75  # groups are this far toward equal shares of the rows, from equal numbers of bins
_GAP_DEVIATION = 1.4  # of a missing value's effect, beside a line's
_LINES = 2
_WEIGHTS_IN_BASIS = np.array([1, 1, 0.05])  # of the shapes, in the covariance that the basis diagonalises
_LEAST_SHARE = 1e-9
_TINY = 1e-12


class FitAxis(NamedTuple):
    """Its places are the groups, and last the gap if training met one."""

    column: int
    groups: Integers  # of each state
    shares: Floats  # of the training rows at each place
    basis: Floats | None  # (places, directions); none if each place is a direction
    spectra: Floats  # (SHAPES, directions): the prior's variances
    is_ordered: bool

    @property
    def size(self) -> int:
        return len(self.shares)

    @property
    def group_count(self) -> int:
        return int(self.groups.max()) + 1

    def places_of_codes(self) -> Codes:
        places = np.zeros(FIRST_CODE + len(self.groups), np.uint32)
        places[MISSING] = self.size - 1
        places[FIRST_CODE:] = self.groups
        return places


CONSTANT = FitAxis(-1, np.zeros(1, np.int64), np.ones(1), None, np.ones((SHAPES, 1)), is_ordered=False)


def make_axis(column: int, marginal: Marginal, most_groups: int) -> FitAxis:
    groups = _group(marginal, most_groups)
    weights = np.bincount(groups, marginal.weights)
    group_count = len(weights)
    if marginal.gap_weight:
        weights = np.append(weights, marginal.gap_weight)
    shares = np.maximum(weights / weights.sum(), _LEAST_SHARE)
    shares /= shares.sum()

    means = marginal.means
    if means is not None and group_count > 2:
        if group_count < len(means):
            bin_weights = marginal.weights + _TINY
            means = np.bincount(groups, bin_weights * means) / np.bincount(groups, bin_weights)
        return FitAxis(column, groups, shares, *_ordered_basis(shares, means), is_ordered=True)
    if len(shares) > _MOST_CENTRED_CATEGORIES:
        return FitAxis(column, groups, shares, None, np.ones((SHAPES, len(shares))), is_ordered=False)
    return FitAxis(column, groups, shares, *_unordered_basis(shares), is_ordered=False)


def _group(marginal: Marginal, most_groups: int) -> Integers:
    """Groups for a multiple of `most_groups` lie within these."""
    states = len(marginal.weights)
    if states <= most_groups:
        return np.arange(states)
    shares = (marginal.weights / marginal.weights.sum()).round(12)  # so that rounding does not settle ties
    if marginal.means is None:
        ranks = np.empty(states, np.int64)
        ranks[np.argsort(-shares, kind="stable")] = np.arange(states)
        return np.minimum(ranks, most_groups - 1)
    widths = _ROWS_IN_GROUPING * shares + (1 - _ROWS_IN_GROUPING) / states
    parts = ((widths.cumsum() - widths / 2) * most_groups).astype(np.int64)
    return np.append(0, np.cumsum(np.diff(parts) > 0))


@functools.lru_cache(maxsize=256)
def _factors(groups: int, size: int) -> Floats:
    """(places, factors): a term's values are a sum of these, with independent coefficients.

    They are room for the two lines, and the gap; a step between each two groups, and the gap; and each place.
    """
    is_gap = np.arange(size) == groups
    steps = np.tri(size, groups - 1, -1)
    return np.column_stack([np.zeros((size, _LINES)), _GAP_DEVIATION * is_gap, steps, is_gap, _each_place(size)])


@functools.lru_cache(maxsize=256)
def _each_place(size: int) -> Floats:
    """Equal variances would leave the basis to chance, wherever two places have equal shares."""
    return np.diag(1 + 1e-4 * np.arange(size))


def _ordered_basis(shares: Floats, means: Floats) -> tuple[Floats, Floats]:
    groups = len(means)
    among_groups = shares[:groups] / shares[:groups].sum()
    factors = _factors(groups, len(shares)).copy()
    factors[:groups, 0] = means
    factors[:groups, 1] = among_groups.cumsum() - among_groups / 2

    # Each line, and the walk as a whole, gets a variance of one among the groups, and is zero at the gap.
    first_step = _LINES + 1
    smooth = factors[:groups, : first_step + groups - 1]
    smooth -= among_groups @ smooth
    variances = among_groups @ (smooth * smooth)
    variances[first_step:] = variances[first_step:].sum()
    smooth /= np.sqrt(variances + _TINY)
    factors[groups:, first_step : first_step + groups - 1] = 0
    return _eigenbasis(factors, np.array([0, first_step, first_step + groups]), _WEIGHTS_IN_BASIS, shares)


def _unordered_basis(shares: Floats) -> tuple[Floats, Floats]:
    basis, spectrum = _eigenbasis(_each_place(len(shares)), np.zeros(1, np.int64), np.ones(1), shares)
    return basis, spectrum.repeat(SHAPES, axis=0)


def _eigenbasis(factors: Floats, starts: Integers, weights: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """The directions of a weighted sum of shapes, and each shape's variance along them. `starts` are their factors'."""
    roots = np.sqrt(shares)[:, None]
    scaled = (factors - shares @ factors) * roots
    totals = np.add.reduceat(np.einsum("ij,ij->j", scaled, scaled), starts) + _TINY
    factor_weights = (weights / totals)[starts.searchsorted(np.arange(scaled.shape[1]), "right") - 1]
    # Subtracting the constant's direction makes it the first, however small the other variances are.
    vectors = np.linalg.eigh((scaled * factor_weights) @ scaled.T - roots * roots.T).eigenvectors[:, 1:]
    spectra = np.add.reduceat((scaled.T @ vectors) ** 2, starts) / totals[:, None]
    return vectors / roots, spectra + _TINY

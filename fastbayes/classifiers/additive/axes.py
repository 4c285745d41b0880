"""An axis groups a column's states, and says how a term's values along it are expected to vary.

The prior has three shapes, each of which a term scales by a variance of its own. Along a number they are a line, in its
value and in its rank; a random walk over the groups; and independent groups. Along categories, all are the last.

The basis is orthonormal under the training shares, so the likelihood's Hessian is nearly diagonal in it, and each shape
is taken to be diagonal too. It leaves out the constant, which belongs to the terms of lower order.
"""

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
_ROUGHNESS = 0.05  # the third shape's weight in the covariance that the basis diagonalises
_LEAST_SHARE = 1e-9
_TINY = 1e-12


class Axis(NamedTuple):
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


CONSTANT = Axis(-1, np.zeros(1, np.int64), np.ones(1), None, np.ones((SHAPES, 1)), is_ordered=False)


def make_axis(column: int, marginal: Marginal, most_groups: int) -> Axis:
    groups = _group(marginal, most_groups)
    weights = np.bincount(groups, marginal.weights)
    group_count = len(weights)
    if marginal.gap_weight:
        weights = np.append(weights, marginal.gap_weight)
    shares = np.maximum(weights / weights.sum(), _LEAST_SHARE)
    shares /= shares.sum()

    if marginal.means is not None and group_count > 2:
        bin_weights = np.maximum(marginal.weights, _TINY)
        means = np.bincount(groups, bin_weights * marginal.means) / np.bincount(groups, bin_weights)
        return Axis(column, groups, shares, *_ordered_basis(shares, means), is_ordered=True)
    if len(shares) > _MOST_CENTRED_CATEGORIES:
        return Axis(column, groups, shares, None, np.ones((SHAPES, len(shares))), is_ordered=False)
    basis, variances = _eigenbasis(_centred(_independent(len(shares)), shares), shares)
    return Axis(column, groups, shares, basis, np.tile(variances, (SHAPES, 1)), is_ordered=False)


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


def _independent(size: int) -> Floats:
    """Equal variances would leave the basis to chance, wherever two places have equal shares."""
    return np.diag(1 + 1e-4 * np.arange(size))


def _ordered_basis(shares: Floats, means: Floats) -> tuple[Floats, Floats]:
    size = len(shares)
    groups = len(means)
    among_groups = shares[:groups] / shares[:groups].sum()

    lines = np.zeros((size, 3))
    lines[:groups, 0] = _standardised(means, among_groups)
    lines[:groups, 1] = _standardised(among_groups.cumsum() - among_groups / 2, among_groups)
    lines[groups:, 2] = _GAP_DEVIATION
    steps = np.arange(groups, dtype=float)
    walk = np.eye(size)
    walk[:groups, :groups] = _centred(np.minimum.outer(steps, steps), among_groups)

    shapes = np.array([_centred(shape, shares) for shape in (lines @ lines.T, walk, _independent(size))])
    basis, _ = _eigenbasis(shapes[LINE] + shapes[WALK] + _ROUGHNESS * shapes[ROUGH], shares)
    duals = basis * shares[:, None]
    return basis, np.maximum(((shapes @ duals) * duals).sum(axis=1), _TINY)


def _standardised(values: Floats, shares: Floats) -> Floats:
    deviations = values - shares @ values
    return deviations / max(float(np.sqrt(shares @ deviations**2)), _TINY)


def _centred(covariance: Floats, shares: Floats) -> Floats:
    """The covariance of values less their mean over the rows, scaled so that a row's value has a variance of one."""
    with_mean = covariance @ shares
    centred = covariance - with_mean - with_mean[:, None] + shares @ with_mean
    return centred / max(float(centred.diagonal() @ shares), _TINY)


def _eigenbasis(covariance: Floats, shares: Floats) -> tuple[Floats, Floats]:
    """The directions of a centred covariance, and their variances."""
    roots = np.sqrt(shares)
    # Subtracting the constant's direction makes it the first, however small the other variances are.
    variances, vectors = np.linalg.eigh((covariance - 1) * roots * roots[:, None])
    return vectors[:, 1:] / roots[:, None], np.maximum(variances[1:], _TINY)

"""The uncertainty of a quantile fit."""

import math
from collections.abc import Iterable
from statistics import NormalDist

import numpy as np

from fastbayes_kernels.arrays import Floats

from ..chunks import DesignChunk
from ..large_effects import without_offsets
from ..options import RegressionOptions
from ..robust import RobustVariances, WhitenedRows, clustered_sandwich, sandwich, whitened_rows
from ..solution import Solution
from ..sums import RowSums

_MOST_RESIDUALS = 2**21  # from which their density is estimated
_NORMAL_QUARTILE_RANGE = 1.34
_NO_SPREAD = 1e-12  # of a typical residual
_ON_THE_FIT = 1e-6  # of the kernel's width
_NORMAL = NormalDist()


def quantile_variance(chunks: Iterable[DesignChunk], sums: RowSums, beta: Floats, quantile: float) -> float:
    """What stands in for the variance of errors that are alike in every row: q (1 - q) over their squared density.

    The density at zero takes Epanechnikov's kernel.
    """
    residuals = _sample_residuals(chunks, beta, sums.rows)
    target_sd = math.sqrt(without_offsets(sums).target_squares(about_mean=True) / sums.rows)
    width = _kernel_width(residuals, target_sd, quantile, sums.rows)
    near = residuals[abs(residuals) < width]
    if not len(near):
        return math.nan
    density = 0.75 * (1 - (near / width) ** 2).sum() / (len(residuals) * width)
    return float(quantile * (1 - quantile) / density**2)


def robust_quantile_variances(
    chunks: Iterable[DesignChunk], solution: Solution, beta: Floats, options: RegressionOptions
) -> RobustVariances:
    """Powell's sandwich, in which each row has its own density. Parente and Santos Silva extended it to clusters."""
    quantile = options.quantile
    assert quantile is not None
    residuals = _sample_residuals(chunks, beta, solution.rows)
    width = _kernel_width(residuals, float(residuals.std()), quantile, solution.rows)
    bread = np.full(solution.inverse.shape, np.nan)
    if width > 0 and solution.degrees_of_freedom > 0:
        bread = solution.inverse @ np.linalg.inv(_curvature(whitened_rows(chunks, solution, beta), width, len(bread)))

    def slopes_of(block: WhitenedRows) -> Floats:
        """A row on the fit lies on neither side, whichever way rounding puts it."""
        return np.where(abs(block.residuals) < _ON_THE_FIT * width, 0.0, quantile - (block.residuals < 0))

    blocks = whitened_rows(chunks, solution, beta)
    if options.cluster is not None:
        return clustered_sandwich(blocks, slopes_of, bread, solution)
    return sandwich(blocks, lambda _: np.sqrt([quantile * (1 - quantile)]), bread, solution)


def _curvature(blocks: Iterable[WhitenedRows], width: float, terms: int) -> Floats:
    """The rows' products, each times its density at zero. A normal kernel leaves no row quite without a say."""
    curvature = np.zeros((terms, terms))
    for block in blocks:
        roots = block.terms * np.exp(-((block.residuals / width) ** 2) / 4)
        curvature += roots @ roots.T
    return curvature / (width * math.sqrt(2 * math.pi))


def _sample_residuals(chunks: Iterable[DesignChunk], beta: Floats, rows: int) -> Floats:
    step = math.ceil(rows / _MOST_RESIDUALS)
    return np.concatenate([chunk.residuals(beta)[::step].copy() for chunk in chunks])  # a view would hold them all


def _kernel_width(residuals: Floats, largest_scale: float, quantile: float, rows: int) -> float:
    """NaN if too few rows lie on one side of the fit, or most lie on it."""
    bandwidth = _hall_sheather_bandwidth(quantile, rows)
    lower_quartile, upper_quartile = np.quantile(residuals, [0.25, 0.75])
    scale = min(largest_scale, (upper_quartile - lower_quartile) / _NORMAL_QUARTILE_RANGE)
    if not bandwidth < quantile < 1 - bandwidth or scale <= _NO_SPREAD * abs(residuals).mean():
        return math.nan
    return float(scale * (_NORMAL.inv_cdf(quantile + bandwidth) - _NORMAL.inv_cdf(quantile - bandwidth)))


def _hall_sheather_bandwidth(quantile: float, rows: int) -> float:
    """As a share of the rows, for intervals at 95%."""
    z = _NORMAL.inv_cdf(quantile)
    return (_NORMAL.inv_cdf(0.975) ** 2 * 1.5 * _NORMAL.pdf(z) ** 2 / (2 * z * z + 1) / rows) ** (1 / 3)

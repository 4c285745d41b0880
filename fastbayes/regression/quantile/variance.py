"""The uncertainty of a quantile fit, for errors that are alike in every row."""

import math
from collections.abc import Iterable
from statistics import NormalDist

import numpy as np

from fastbayes_kernels.arrays import Floats

from ..sums import RowSums
from .chunks import DesignChunk

_MOST_RESIDUALS = 2**21  # from which their density is estimated
_NORMAL_QUARTILE_RANGE = 1.34
_NO_SPREAD = 1e-12  # of a typical residual
_NORMAL = NormalDist()


def quantile_variance(chunks: Iterable[DesignChunk], sums: RowSums, beta: Floats, quantile: float) -> float:
    """What stands in for the error's variance: q (1 - q) over the residuals' squared density at zero.

    The density takes Epanechnikov's kernel. It is NaN if too few rows lie on one side, or most lie on the fit.
    """
    bandwidth = _hall_sheather_bandwidth(quantile, sums.rows)
    if not bandwidth < quantile < 1 - bandwidth:
        return math.nan
    step = math.ceil(sums.rows / _MOST_RESIDUALS)
    residuals = np.concatenate([chunk.residuals(beta)[::step].copy() for chunk in chunks])  # a view would hold them all

    lower_quartile, upper_quartile = np.quantile(residuals, [0.25, 0.75])
    target_sd = math.sqrt(sums.target_squares(about_mean=True) / sums.rows)
    scale = min(target_sd, (upper_quartile - lower_quartile) / _NORMAL_QUARTILE_RANGE)
    width = scale * (_NORMAL.inv_cdf(quantile + bandwidth) - _NORMAL.inv_cdf(quantile - bandwidth))
    near = residuals[abs(residuals) < width]
    if not len(near) or scale < _NO_SPREAD * abs(residuals).mean():
        return math.nan
    density = 0.75 * (1 - (near / width) ** 2).sum() / (len(residuals) * width)
    return float(quantile * (1 - quantile) / density**2)


def _hall_sheather_bandwidth(quantile: float, rows: int) -> float:
    """As a share of the rows, for intervals at 95%."""
    z = _NORMAL.inv_cdf(quantile)
    return (_NORMAL.inv_cdf(0.975) ** 2 * 1.5 * _NORMAL.pdf(z) ** 2 / (2 * z * z + 1) / rows) ** (1 / 3)

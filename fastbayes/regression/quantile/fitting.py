"""Fit a quantile to a table that can be read several times."""

from dataclasses import replace

from ...features.training_table import TrainingTable
from ..accumulating import gather_statistics
from ..chunks import ChunkReader
from ..options import RegressionOptions
from ..solution import solve_least_squares
from ..statistics import QuantileFit, RegressionStatistics
from .preprocessing import solve_quantile
from .variance import quantile_variance, robust_quantile_variances


def fit_quantile(
    rows: TrainingTable, statistics: RegressionStatistics, options: RegressionOptions
) -> RegressionStatistics:
    """`statistics` are those of least squares on these rows, of which some are in use."""
    quantile = options.quantile
    sums = statistics.sums_in_use()
    assert quantile is not None and sums is not None
    term_means = sums.term_means()
    if rows.targets.is_weighted:  # a weight multiplies a row's absolute error, and so its squared error twice
        statistics = gather_statistics(rows, options, square_weights=True)
        sums = statistics.sums_in_use(term_means)
        assert sums is not None

    chunks = ChunkReader(rows, sums, options).held_if_small()
    solution = solve_least_squares(sums, options.has_intercept, ridge=0.0)
    beta = solve_quantile(chunks, sums, solution, quantile)
    fit = QuantileFit(beta, quantile_variance(chunks, sums, beta, quantile), term_means)
    robust = robust_quantile_variances(chunks, solution, beta, options) if options.is_robust else None
    return replace(statistics, quantile_fit=fit, robust=robust)

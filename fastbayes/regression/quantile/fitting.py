"""Fit a quantile to a table that can be read several times."""

from dataclasses import replace

from ...features.training_table import TrainingTable
from ..accumulating import gather_statistics
from ..solution import solve_least_squares
from ..statistics import QuantileFit, RegressionStatistics
from .chunks import read_chunks
from .preprocessing import solve_quantile
from .variance import quantile_variance


def fit_quantile(rows: TrainingTable, quantile: float, has_intercept: bool) -> RegressionStatistics:
    """The statistics have no quantile fit if no row can be used, or if they ask for a second pass."""
    # A weight multiplies a row's absolute error, and so its squared error twice.
    statistics = gather_statistics(rows, square_weights=True)
    if statistics.guide_for_second_pass() is not None:
        return statistics
    sums = statistics.sums_in_use()
    if sums is None:
        return statistics

    chunks = read_chunks(rows, sums)
    beta = solve_quantile(chunks, sums, solve_least_squares(sums, has_intercept, ridge=0.0), quantile)
    return replace(statistics, quantile_fit=QuantileFit(beta, quantile_variance(chunks, sums, beta, quantile)))

"""The fits that read a table more than once: a quantile, and robust standard errors."""

from dataclasses import replace

from ..features.training_table import TrainingTable
from .accumulating import gather_statistics
from .chunks import ChunkReader
from .options import RegressionOptions
from .parameters import solve
from .quantile.fitting import fit_quantile
from .robust import least_squares_variances
from .statistics import RegressionStatistics


def fit_in_passes(rows: TrainingTable, options: RegressionOptions) -> RegressionStatistics:
    """The statistics are only those of the first pass if no row can be used, or if they ask for it to be repeated."""
    statistics = gather_statistics(rows, options)
    if statistics.guide_for_second_pass() is not None:
        return statistics
    sums = statistics.sums_in_use()
    if sums is None:
        return statistics
    if options.quantile is not None:
        return fit_quantile(rows, statistics, options)

    chunks = ChunkReader(rows, sums, options)
    robust = least_squares_variances(chunks, solve(sums, options), options.cluster is not None)
    return replace(statistics, robust=robust)

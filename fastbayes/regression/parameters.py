"""A fitted regression, as plain data."""

import math
from collections.abc import Mapping
from typing import NamedTuple

from fastbayes_kernels.arrays import Floats

from ..features.choosing import choose_schema
from ..features.kinds import ARRAY_TARGET, CATEGORICAL
from ..features.schema import Feature, Reason, Schema, Training
from ..tables.states import States
from .options import RegressionOptions
from .solution import Solution, solve_least_squares
from .statistics import RegressionStatistics
from .sums import RowSums


class RegressionParameters(NamedTuple):
    """A prediction is the intercept, plus a coefficient for each category, plus a multiple of each number."""

    schema: Schema
    coefficients: Floats  # of all terms. The first is the intercept
    term_names: list[str]
    terms: Mapping[str, list[int]]  # of each column: one for a number, and one for each state of a category
    listed: list[int]  # the terms that are shown, in the table's order: all of those but the references
    target_mean: float
    solution: Solution  # by least squares, from which the standard errors follow for any loss
    squared_error: float
    quantile_variance: float | None  # for a quantile, what stands in for the error's variance

    @property
    def intercept(self) -> float:
        return float(self.coefficients[0])

    @property
    def error_variance(self) -> float:
        if self.quantile_variance is not None:
            return self.quantile_variance
        freedom = self.solution.degrees_of_freedom
        return self.squared_error / freedom if freedom > 0 else math.nan


def estimate(statistics: RegressionStatistics, sums: RowSums, options: RegressionOptions) -> RegressionParameters:
    """`sums` are the statistics' sums in use."""
    solution = solve_least_squares(sums, options.has_intercept, options.ridge)
    if statistics.quantile_fit is None:
        coefficients = solution.for_all_terms(solution.coefficients)
        squared_error = solution.squared_error
        variance = None
    else:
        coefficients, variance = statistics.quantile_fit
        squared_error = solution.squared_error_of(coefficients)

    schema = choose_schema(statistics.summary, options.columns)
    terms = _terms_by_column(sums)
    term_names = _name_terms(sums)
    references = set(solution.references)
    listed = [term for name in schema.features for term in terms[name] if term not in references]
    kept = set(solution.kept)
    redundant = [term_names[term] for term in listed if term not in kept]

    schema = schema._replace(
        features={**schema.features, **_categorical_features(sums)},
        training=_count_rows(statistics, schema, sums),
    )
    schema = _without_terms(schema, redundant)
    return RegressionParameters(
        schema, coefficients, term_names, terms, listed, sums.target_mean, solution, squared_error, variance
    )


def _terms_by_column(sums: RowSums) -> dict[str, list[int]]:
    terms = {name: [term] for term, name in enumerate(sums.numbers, 1)}
    for name, present in sums.present_levels().items():
        terms[name] = [sums.first_level_term + level for level in present]
    return terms


def _name_terms(sums: RowSums) -> list[str]:
    names = ["intercept", *sums.numbers]
    for column, levels in sums.levels.items():
        names += [f"{column}={value}" for value in levels.values]
    return names


def _categorical_features(sums: RowSums) -> dict[str, Feature]:
    """A level that occurred only in rows with gaps has no coefficient, and so counts as unseen."""
    features = {}
    for (name, present), first in zip(sums.present_levels().items(), sums.first_levels):
        levels = sums.levels[name]
        states = States([levels.values[level - first] for level in present], levels.type)
        features[name] = Feature(CATEGORICAL, states, sums.level_weights[present, None])
    return features


def _count_rows(statistics: RegressionStatistics, schema: Schema, sums: RowSums) -> Training:
    assert schema.training is not None
    missing = dict(schema.training.missing)
    if statistics.missing_targets:
        missing[schema.target or ARRAY_TARGET] = statistics.missing_targets
    return Training(sums.rows, statistics.summary.rows - sums.rows, missing)


def _without_terms(schema: Schema, names: list[str]) -> Schema:
    """With these numbers and single levels left out. Such a level's column stays in use."""
    if not names:
        return schema
    reasons: dict[str, Reason] = {}
    for name in names:
        known = schema.features[name].range if name in schema.features else None
        is_constant = known is not None and known[0] == known[1]
        reasons[name] = "constant" if is_constant else "collinear"
    features = {name: feature for name, feature in schema.features.items() if name not in reasons}
    return schema._replace(features=features, left_out={**schema.left_out, **reasons})

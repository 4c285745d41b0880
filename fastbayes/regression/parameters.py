"""A fitted regression, as plain data."""

from collections.abc import Mapping
from typing import NamedTuple

from fastbayes_kernels.arrays import Floats

from ..features.choosing import choose_schema
from ..features.kinds import ARRAY_TARGET, CATEGORICAL
from ..features.schema import Feature, Reason, Schema, Training
from ..tables.states import States
from .options import RegressionOptions
from .penalty import choose_penalty
from .robust import RobustVariances
from .solution import Solution, solve_least_squares
from .statistics import QuantileFit, RegressionStatistics
from .sums import RowSums

_GAP = "(missing)"  # as a level, in the name of a term


class RegressionParameters(NamedTuple):
    """A prediction is the intercept, plus a coefficient for each category, plus a multiple of each number."""

    schema: Schema
    coefficients: Floats  # of all terms. The first is the intercept
    term_names: list[str]
    terms: Mapping[str, list[int]]  # of each column: one for a number, and one for each state of a category
    gap_terms: Mapping[str, int]  # of each column that had gaps in the rows that count: its indicator or its level
    listed: list[int]  # the terms that are shown, in the table's order: all of those but the references
    sums: RowSums
    imputes: bool  # otherwise a row with a gap or an unseen level has no prediction
    log_shift: float | None  # for a log target: what is added to a prediction before it is exponentiated
    solution: Solution  # by least squares, from which the standard errors follow for any loss
    squared_error: float
    quantile: float | None
    quantile_fit: QuantileFit | None
    robust: RobustVariances | None

    @property
    def intercept(self) -> float:
        return float(self.coefficients[0])

    @property
    def error_variance(self) -> float:
        return self.solution.error_variance if self.quantile_fit is None else self.quantile_fit.variance

    def term_means(self) -> Floats:
        """In training: a number's mean, or a level's share."""
        return self.sums.term_means() if self.quantile_fit is None else self.quantile_fit.term_means

    def all_terms_of(self, name: str) -> list[int]:
        return _with_gap_term(name, self.terms, self.gap_terms)


def solve(sums: RowSums, options: RegressionOptions) -> Solution:
    ridge = choose_penalty(sums, options.has_intercept) if options.ridge == "auto" else options.ridge
    return solve_least_squares(sums, options.has_intercept, ridge)


def estimate(statistics: RegressionStatistics, sums: RowSums, options: RegressionOptions) -> RegressionParameters:
    """`sums` are the statistics' sums in use."""
    solution = solve(sums, options)
    if statistics.quantile_fit is None:
        coefficients = solution.for_all_terms(solution.coefficients)
        squared_error = solution.squared_error
        log_shift = squared_error / sums.total_weight / 2  # from a log-normal's median to its mean
    else:
        coefficients = statistics.quantile_fit.coefficients
        squared_error = solution.squared_error_of(coefficients)
        log_shift = 0.0  # a quantile of the logarithm is the logarithm of the quantile

    terms, gap_terms = _terms_by_column(sums)
    term_names = _name_terms(sums)
    schema = _schema_of(statistics, sums, terms, options)
    references = set(solution.references)
    in_order = [term for name in schema.features for term in _with_gap_term(name, terms, gap_terms)]
    listed = [term for term in in_order if term not in references]
    kept = set(solution.kept)
    # A number that tells nothing itself stays in use if its gaps tell something.
    informative = {terms[name][0] for name in sums.fills if gap_terms[name] in kept}
    redundant = [term_names[term] for term in listed if term not in kept and term not in informative]
    return RegressionParameters(
        schema=_without_terms(schema, redundant),
        coefficients=coefficients,
        term_names=term_names,
        terms=terms,
        gap_terms=gap_terms,
        listed=listed,
        sums=sums,
        imputes=options.missing == "impute",
        log_shift=log_shift if options.log_target else None,
        solution=solution,
        squared_error=squared_error,
        quantile=options.quantile,
        quantile_fit=statistics.quantile_fit,
        robust=statistics.robust,
    )


def _with_gap_term(name: str, terms: Mapping[str, list[int]], gap_terms: Mapping[str, int]) -> list[int]:
    return [*terms[name], gap_terms[name]] if name in gap_terms else terms[name]


def _terms_by_column(sums: RowSums) -> tuple[dict[str, list[int]], dict[str, int]]:
    """Those of the values, and those of the gaps."""
    terms = {name: [term] for name, term in sums.number_terms.items()}
    gap_terms = sums.indicator_terms
    for (name, present), end in zip(sums.present_levels().items(), sums.first_levels[1:]):
        terms[name] = [sums.first_level_term + level for level in present]
        if present[-1:] == [end - 1]:
            gap_terms[name] = terms[name].pop()
    return terms, gap_terms


def _name_terms(sums: RowSums) -> list[str]:
    names = ["intercept", *sums.numbers, *(f"{column}={_GAP}" for column in sums.fills)]
    for column, levels in sums.levels.items():
        names += [f"{column}={value}" for value in (*levels.values, _GAP)]
    return names


def _schema_of(
    statistics: RegressionStatistics, sums: RowSums, terms: Mapping[str, list[int]], options: RegressionOptions
) -> Schema:
    """A level that occurred in no row that counts has no coefficient, and so is unseen."""
    schema = choose_schema(statistics.summary, options.columns)
    features = dict(schema.features)
    for (name, states), first in zip(sums.levels.items(), sums.first_levels):
        present = [term - sums.first_level_term for term in terms[name]]
        values = [states.values[level - first] for level in present]
        features[name] = Feature(CATEGORICAL, States(values, states.type), sums.level_weights[present, None])
    schema = schema._replace(features=features, training=_count_rows(statistics, schema, sums))
    return schema.without([name for name in features if not terms.get(name)], "empty")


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

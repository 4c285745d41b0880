"""A regression in SQL."""

import math
import sys

from ..regression.scorer import RegressionScorer
from .columns import read_code, read_number
from .expressions import Sql, call, case, double, look_up, number, parsed, total
from .query import StagedQuery

# PostgreSQL raises an error for an exponential beyond these.
_LEAST_EXPONENT = -745.0
_GREATEST_EXPONENT = math.log(sys.float_info.max)


def predict_target(query: StagedQuery, scorer: RegressionScorer) -> Sql:
    """An effect that is NaN becomes NULL, and leaves its row without a prediction."""
    features = scorer.schema.features
    terms = [double(number(scorer.intercept))]
    for name, effects in scorer.effects_of_codes().items():
        terms.append(look_up(effects, read_code(query, name, features[name]), query.dialect))
    for name, (slope, if_missing) in scorer.effects_of_numbers().items():
        x = read_number(query, name, features[name].dates)
        terms.append(call("COALESCE", x * number(slope), number(if_missing)))

    if scorer.parameters.log_shift is None:
        return total(terms)
    logarithm = query.define("logarithm", total(terms))
    extremes = [
        (logarithm < number(_LEAST_EXPONENT), number(0)),
        (logarithm > number(_GREATEST_EXPONENT), parsed(query.dialect.infinity, query.dialect)),
    ]
    return case(extremes, call("EXP", logarithm))

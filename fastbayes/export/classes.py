"""A classifier's answers in SQL."""

from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

from sqlglot import exp

from ..errors import InputError, quote
from ..tables.states import States
from .dialects import SqlDialect
from .expressions import Sql, case, double, greatest, integer, number, text
from .query import StagedQuery

# A threshold is often a probability that many rows have, and a database may round theirs to just below it.
_ROUNDING = 1e-12


class ClassScores(NamedTuple):
    best: Sql  # the place of the likeliest class; NULL for a row that no class can produce
    probabilities: list[Sql]


def with_threshold(query: StagedQuery, scores: ClassScores, positive: int, least: float) -> ClassScores:
    """The positive class is the best from this probability on, and below that the likeliest of the others."""
    probabilities = [query.define("probability", share) for share in scores.probabilities]
    others = {place: share for place, share in enumerate(probabilities) if place != positive}
    top = query.define("top_of_others", greatest(list(others.values()), query.dialect))
    winners: list[tuple[Sql, Sql]] = [(probabilities[positive] >= number(least * (1 - _ROUNDING)), integer(positive))]
    winners += [(share.eq(top), integer(place)) for place, share in others.items()]
    return ClassScores(query.define("decided", case(winners, exp.Null())), probabilities)


def class_columns(scores: ClassScores, classes: States, dialect: SqlDialect) -> list[Sql]:
    """The prediction, and each class's probability."""
    labels = [(integer(place), _label(label, dialect)) for place, label in enumerate(classes.values)]
    return [case(labels, exp.Null(), scores.best), *scores.probabilities]


def _label(label: object, dialect: SqlDialect) -> Sql:
    if isinstance(label, str):
        return text(label, dialect)
    if isinstance(label, bool):
        return exp.Boolean(this=label)
    if isinstance(label, int):
        return integer(label)
    if isinstance(label, float | Decimal):
        return double(number(float(label)))
    if isinstance(label, date) and not isinstance(label, datetime):
        return exp.Cast(this=text(label.isoformat(), dialect), to=exp.DataType.build("date"))
    raise InputError(f"The class {quote(label)} cannot be exported: it is not text, a number, a boolean or a date.")

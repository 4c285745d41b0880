"""A classifier's answers in SQL."""

from datetime import date, datetime
from decimal import Decimal
from typing import NamedTuple

from sqlglot import exp

from ..errors import InputError, quote
from ..tables.states import States
from .dialects import SqlDialect
from .expressions import Sql, case, double, integer, number, text


class ClassScores(NamedTuple):
    best: Sql  # the place of the likeliest class; NULL for a row that no class can produce
    probabilities: list[Sql]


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

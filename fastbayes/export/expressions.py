"""Build SQL expressions. Names and values only ever become identifiers and literals, which sqlglot quotes."""

import math
from collections.abc import Iterable, Sequence
from functools import cache, reduce

import numpy as np
from sqlglot import exp, parse_one

from ..errors import InputError, quote
from .dialects import SqlDialect

type Sql = exp.Expr

_LONGEST_CHAIN = 16  # of additions. Parsers limit an expression's depth


def number(value: float) -> Sql:
    """With an exponent, since DuckDB and Spark take 0.1 for a decimal. NaN is NULL."""
    if math.isnan(value):
        return exp.Null()
    written = repr(float(value))
    return exp.Literal(this=written if "e" in written else f"{written}e0", is_string=False)


def integer(value: int) -> Sql:
    return exp.Literal(this=str(value), is_string=False)


def text(value: str, dialect: SqlDialect) -> Sql:
    if "\0" in value:
        raise InputError(f"The value {quote(value)} cannot be exported: SQL text cannot hold a NUL character.")
    if dialect.name == "spark" and "${" in value:  # Spark substitutes variables even within quotes
        before, _, after = value.partition("${")
        return call("CONCAT", exp.Literal.string(before + "$"), text("{" + after, dialect))
    return exp.Literal.string(value)


def identifier(name: str, dialect: SqlDialect) -> exp.Identifier:
    if not name or "\0" in name or (dialect.name == "spark" and "${" in name):
        raise InputError(f"The name {quote(name)} cannot be written in the dialect {dialect.name}.")
    return exp.Identifier(this=name, quoted=True)


def double(value: Sql) -> Sql:
    return exp.Cast(this=value, to=exp.DataType.build("double"))


def call(function: str, *arguments: Sql) -> Sql:
    """Written just as it is named."""
    return exp.Anonymous(this=function, expressions=[argument.copy() for argument in arguments])


def case(branches: Iterable[tuple[Sql, Sql]], default: Sql, subject: Sql | None = None) -> Sql:
    """Each branch is a condition, or else a value of the subject, and its result."""
    tests = [exp.If(this=test, true=result) for test, result in branches]
    if not tests:
        return default
    return exp.Case(this=None if subject is None else subject.copy(), ifs=tests, default=default)


def greatest(values: Sequence[Sql], dialect: SqlDialect) -> Sql:
    return call(dialect.greatest, *values) if len(values) > 1 else values[0].copy()


def is_null(value: Sql) -> Sql:
    return value.is_(exp.Null())


def total(terms: Sequence[Sql]) -> Sql:
    if len(terms) <= _LONGEST_CHAIN:
        return reduce(lambda left, right: exp.Add(this=left, expression=right), terms)
    starts = range(0, len(terms), _LONGEST_CHAIN)
    return total([exp.Paren(this=total(terms[start : start + _LONGEST_CHAIN])) for start in starts])


def search(value: Sql, cuts: Sequence[Sql], results: Sequence[Sql]) -> Sql:
    """The result for the value's bin, by bisection. A value equal to a cut is in the lower bin."""
    if not cuts:
        return results[0]
    middle = len(cuts) // 2
    is_lower = exp.LTE(this=value.copy(), expression=cuts[middle])
    lower = search(value, cuts[:middle], results[: middle + 1])
    upper = search(value, cuts[middle + 1 :], results[middle + 1 :])
    return case([(is_lower, lower)], upper)


def look_up(values: np.ndarray, place: Sql, dialect: SqlDialect) -> Sql:
    """values[place], for integers or floats, where places count from zero."""
    is_whole = values.dtype.kind != "f"
    write = integer if is_whole else number
    if dialect.name == "sqlite":  # it has no arrays
        ends = np.flatnonzero(values[1:] != values[:-1]).tolist()
        return search(place, list(map(integer, ends)), list(map(write, values[[*ends, -1]].tolist())))

    array = exp.Array(expressions=list(map(write, values.tolist())))
    position = place + 1
    if dialect.name == "postgres":
        typed = exp.Cast(this=array, to=exp.DataType.build("array<int>" if is_whole else "array<double>"))
        return exp.Bracket(this=exp.Paren(this=typed), expressions=[position], offset=1)
    function = "ELEMENT_AT" if dialect.name == "spark" else "LIST_EXTRACT"
    return exp.Anonymous(this=function, expressions=[array, position])


def applied(formula: str, column: Sql, dialect: SqlDialect) -> Sql:
    """One of the dialect's formulas, with a column in the place of `x`."""
    return parsed(formula, dialect).transform(lambda node: column.copy() if isinstance(node, exp.Column) else node)


def parsed(formula: str, dialect: SqlDialect) -> Sql:
    return _parse(formula, dialect.name).copy()


@cache
def _parse(formula: str, dialect: str) -> Sql:
    return parse_one(formula, dialect=dialect)

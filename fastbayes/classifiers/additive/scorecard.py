"""An additive classifier as a table of points, in the convention of credit scoring."""

import itertools
import math
from collections.abc import Iterator
from numbers import Real
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats

from ...base.decisions import place_of
from ...errors import InputError, list_some, quote
from ...tables.states import Bins, States
from ...tables.types import Label
from .describing import Term, TermAxis, describe_terms
from .parameters import AdditiveParameters

_BOUNDS = ("lower", "upper", "lower_2", "upper_2", "lower_3", "upper_3")
_SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("term", "condition")]
    + [(name, pa.float64()) for name in ("points", "share", *_BOUNDS)]
)


class PointScale(NamedTuple):
    """A score is `offset` plus `factor` times the log-odds."""

    offset: float
    factor: float

    @classmethod
    def of(cls, base_points: float, base_odds: float, points_to_double: float) -> PointScale:
        factor = _check_number(points_to_double, "points_to_double", above=0) / math.log(2)
        log_odds = math.log(_check_number(base_odds, "base_odds", above=0))
        return cls(_check_number(base_points, "base_points") - factor * log_odds, factor)


class _Test(NamedTuple):
    """What a column's value must meet."""

    text: str
    lower: float | None = None
    upper: float | None = None


def _check_number(value: object, option: str, above: float = -math.inf) -> float:
    if not isinstance(value, Real) or not above < float(value) < math.inf:
        bound = f" above {above:g}" if math.isfinite(above) else ""
        raise InputError(f"{option} must be a finite number{bound}, not {quote(value)}.")
    return float(value)


def make_scorecard(
    parameters: AdditiveParameters, scale: PointScale, label: Label | None, against: Label | None
) -> pa.Table:
    one, other = compared_classes(parameters.schema.classes, label, against)

    def points_of(values: Floats) -> Floats:
        return scale.factor * (values[..., one] - values[..., other])

    base = scale.offset + float(points_of(parameters.model.baseline))
    rows = [{"term": "(base)", "condition": "every row", "points": base, "share": 1.0}]
    parts = [pa.Table.from_pylist(rows, _SCHEMA)]
    for name, term in describe_terms(parameters).items():
        parts.append(pa.Table.from_pylist(list(_rows_of(name, term, points_of(term.values))), _SCHEMA))
    return pa.concat_tables(parts).combine_chunks()


def compared_classes(classes: States, label: Label | None, against: Label | None) -> tuple[int, int]:
    """Their places. Of two, the first is favoured by default, since the second is usually the bad outcome."""
    if len(classes) < 2:
        raise InputError("The model has one class, so there are no odds to turn into points.")
    if len(classes) > 2 and (label is None or against is None):
        raise InputError(
            "Points stand for the odds of one class against another, so name both, as label and against "
            f"(--label and --against on the command line). The classes are {list_some(classes.values)}."
        )
    if against is None:
        one = 0 if label is None else place_of(classes, label)
        return one, 1 - one
    other = place_of(classes, against)
    one = 1 - other if label is None else place_of(classes, label)
    if one == other:
        raise InputError(f"label and against must be two classes, but both are {quote(classes.values[one])}.")
    return one, other


def _rows_of(name: str, term: Term, points: Floats) -> Iterator[dict[str, object]]:
    cells = itertools.product(*map(_tests_of, term.axes))
    for tests, of_cell, share in zip(cells, points.ravel().tolist(), term.shares.ravel().tolist(), strict=True):
        condition = " and ".join(test.text for test in tests)
        bounds = [bound for test in tests for bound in (test.lower, test.upper)]
        yield {"term": name, "condition": condition, "points": of_cell, "share": share, **dict(zip(_BOUNDS, bounds))}


def _tests_of(axis: TermAxis) -> list[_Test]:
    """One for each of its labels."""
    name = axis.column
    missing = _Test(f"{name} is missing")
    if axis.cuts is not None:
        ends = np.concatenate([[-np.inf], axis.cuts, [np.inf]]).tolist()
        texts = _ranges_in_words(name, Bins(axis.cuts, axis.kind == "date").written_cuts)
        return [*map(_Test, texts, ends, ends[1:]), missing]
    assert axis.categories is not None
    if axis.kind == "text":
        return [_Test(f"each {_written(word)} in {name}") for (word,) in axis.categories]
    known = [_Test(_membership_in_words(name, members)) for members in axis.categories]
    return [*known, missing, _Test(f"{name} is unseen")]


def _ranges_in_words(name: str, cuts: list[str]) -> list[str]:
    """Each starts with the name, since a spreadsheet would take a leading minus sign for a formula."""
    if not cuts:
        return [f"{name} is present"]
    inner = [f"{name} > {low} and {name} <= {high}" for low, high in itertools.pairwise(cuts)]
    return [f"{name} <= {cuts[0]}", *inner, f"{name} > {cuts[-1]}"]


def _membership_in_words(name: str, members: list[Label]) -> str:
    listed = ", ".join(map(_written, members))
    return f"{name} = {listed}" if len(members) == 1 else f"{name} in ({listed})"


def _written(category: Label) -> str:
    """Text is quoted, since it may hold commas."""
    return repr(category) if isinstance(category, str) else str(category)

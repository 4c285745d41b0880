"""The classes of a batch, and how those of two batches line up."""

import contextlib
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE

from ..errors import InputError, TooLargeError, list_some, quote
from ..statistics.categories import common_type
from ..statistics.counting import count_categories
from ..statistics.labelling import Labelling
from ..tables.cells import decoded, is_number, is_text, to_arrow
from ..tables.memory import slice_cells, to_cells
from ..tables.states import States
from .encoder import class_codes
from .targets import Examples

MOST_CLASSES = 10_000
NO_CLASSES = States([], pa.null())
ONE_CLASS = States([None], pa.null())  # of all rows, where the target is a number or there is none

_MOST_AMOUNTS = 100  # classes, if they look like amounts
_WELL_FILLED = 20  # rows of a typical class
_FIT_REGRESSION = "fit a regression (LinearRegression, or --model regression on the command line)"
_FIRST_COLUMN = np.zeros(1, np.int64)


class Labelled(NamedTuple):
    examples: Examples  # the rows that have a class
    classes: States  # in order
    labelling: Labelling
    class_weights: Floats


class United(NamedTuple):
    states: States  # of both sides, in order
    first: Integers  # the places of each side's among them
    second: Integers


def label_rows(examples: Examples) -> Labelled | None:
    """Number the classes that occur. None if no row has one."""
    answers = examples.answers
    if not answers.rows:
        return None
    numbered = _numbered_already(examples)
    if numbered is not None:
        return numbered

    found = count_categories(answers, _FIRST_COLUMN, Labelling.one_class(answers.rows, examples.weights)).get(0)
    if found is None:
        return None
    found = found.sorted()
    classes = States(found.values, pa.string() if is_text(found.type) else found.type)
    if pa.types.is_floating(classes.type) and np.isinf(classes.values).any():
        raise answers.refuse_infinity(0)
    check_class_count(classes, answers.names[0])

    codes = class_codes(answers, classes)
    if found.rows < answers.rows:
        has_class = codes >= FIRST_CODE
        examples = examples.filter(has_class)
        codes = codes[has_class]
    codes -= FIRST_CODE
    return Labelled(examples, classes, Labelling(codes, len(classes), examples.weights), found.counts[:, 0])


def _numbered_already(examples: Examples) -> Labelled | None:
    """Labels 0, 1, 2 and so on, all of which occur, are their own numbers."""
    cells = examples.answers.columns[0]
    if not (isinstance(cells, np.ndarray) and cells.dtype == np.int64 and cells.view(np.uint64).max() < MOST_CLASSES):
        return None
    weights = np.bincount(cells, examples.weights if len(examples.weights) else None).astype(float)
    if not weights.all():
        return None
    classes = States(list(range(len(weights))), pa.int64())
    return Labelled(examples, classes, Labelling(cells.astype(np.uint32), len(classes), examples.weights), weights)


def in_one_class(examples: Examples) -> Labelled | None:
    rows = examples.batch.rows
    if not rows:
        return None
    weight = examples.weights.sum() if len(examples.weights) else rows
    return Labelled(examples, ONE_CLASS, Labelling.one_class(rows, examples.weights), np.array([weight], float))


def is_one_class(classes: States) -> bool:
    """Whether they are ONE_CLASS, which may have come from another process."""
    return len(classes) == 1 and pa.types.is_null(classes.type)


def declared_classes(classes: Any, known: States) -> States:
    """Classes that the user lists, in the type of the known ones where they fit it."""
    if isinstance(classes, str):
        raise InputError(f"classes must be a list, not {quote(classes)}. Pass weights by name, as sample_weight.")
    values = to_arrow(slice_cells(to_cells(classes, "classes"), 0, len(classes))).drop_null()
    values = decoded(values).unique()
    if is_number(values.type) and is_number(known.type):
        with contextlib.suppress(pa.ArrowException):
            values = values.cast(known.type)
    return States.from_arrow(values.cast(pa.string()) if is_text(values.type) else values)


def unite(one: States, other: States, subject: str = "The target") -> United:
    dtype = one.type if one.type == other.type else common_type(one.type, other.type, subject)
    first, second = (side.values if side.type == dtype else side.arrow.cast(dtype).to_pylist() for side in (one, other))
    states = States(sorted({*first, *second}), dtype)
    places = states.matcher.exact
    return United(states, *(np.array([places[value] for value in side], np.int64) for side in (first, second)))


def check_class_count(classes: States, target: str) -> None:
    """Refuse what no further rows could make right."""
    if len(classes) > _MOST_AMOUNTS and is_number(classes.type) and any(value % 1 for value in classes.values):
        raise _refuse_amounts(classes, target, "")
    if len(classes) > MOST_CLASSES:
        raise TooLargeError(
            f"The target {quote(target)} has at least {len(classes):,} different values, past the limit of "
            f"{MOST_CLASSES:,} classes. Check that it is the right column, group its values, or {_FIT_REGRESSION}."
        )


def check_not_amounts(classes: States, weights: Floats, target: str) -> None:
    """Many whole numbers are classes if they count up from 0 or 1, or if each has many rows. Prices do neither."""
    if len(classes) <= _MOST_AMOUNTS or not is_number(classes.type):
        return
    count_up = classes.values[0] in (0, 1) and classes.values[-1] < 2 * len(classes)
    if not count_up and np.median(weights) < _WELL_FILLED:
        way_out = f" If they are codes, give the target the kind 'categorical' (--kind {target}=categorical)."
        raise _refuse_amounts(classes, target, way_out)


def _refuse_amounts(classes: States, target: str, way_out: str) -> InputError:
    return InputError(
        f"The target {quote(target)} looks continuous, with values such as {list_some(classes.values, 3)}. "
        f"Group them into classes, or {_FIT_REGRESSION}.{way_out}"
    )

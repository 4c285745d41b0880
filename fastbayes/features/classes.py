"""The classes of a batch, and how those of two batches line up."""

import contextlib
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Codes, Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE

from ..errors import InputError, TooLargeError, list_some, quote
from ..statistics.categories import common_type
from ..statistics.counting import count_categories
from ..tables.cells import decoded, is_number, is_text, to_arrow
from ..tables.memory import slice_cells, to_cells
from ..tables.states import States
from .encoder import target_codes
from .targets import Examples

MOST_CLASSES = 10_000
_MOST_FRACTIONS = 100  # classes, if they are not all whole numbers
NO_CLASSES = States([], pa.null())
_TARGET = np.zeros(1, np.int64)


class Labelled(NamedTuple):
    examples: Examples  # the rows that have a class
    classes: States  # in order
    labels: Codes
    class_weights: Floats


def label(examples: Examples) -> Labelled | None:
    """Number the classes that occur. None if no row has one."""
    answers = examples.answers
    if not answers.rows:
        return None
    cells = answers.columns[0]
    if isinstance(cells, np.ndarray) and cells.dtype == np.int64 and cells.view(np.uint64).max() < MOST_CLASSES:
        weights = np.bincount(cells, examples.weights if len(examples.weights) else None).astype(float)
        if weights.all():  # the labels are their own numbers
            return Labelled(examples, States(list(range(len(weights))), pa.int64()), cells.astype(np.uint32), weights)
    found = count_categories(answers, _TARGET, np.zeros(answers.rows, np.uint32), 1, examples.weights).get(0)
    if found is None:
        return None
    _check_count(len(found.values), f"The target {quote(answers.names[0])}")
    classes, weights = found.sorted()
    if pa.types.is_floating(classes.type) and np.isinf(classes.values).any():
        raise answers.refuse_infinity(0)
    if pa.types.is_floating(classes.type) and len(classes) > _MOST_FRACTIONS and any(v % 1 for v in classes.values):
        raise InputError(
            f"The target {quote(answers.names[0])} looks continuous, with values such as "
            f"{list_some(classes.values, 3)}. "
            "Group them into classes, or fit a regression."
        )
    if is_text(classes.type):
        classes = States(classes.values, pa.string())
    codes = target_codes(answers, classes)
    if found.rows < answers.rows:
        examples, codes = examples.filter(codes >= FIRST_CODE), codes[codes >= FIRST_CODE]
    codes -= FIRST_CODE
    return Labelled(examples, classes, codes, weights[:, 0])


def declare(classes: Any, known: States) -> States:
    """Classes that the user lists, in the type of the known ones where they fit it."""
    values = to_arrow(slice_cells(to_cells(classes, "classes"), 0, len(classes))).drop_null()
    values = decoded(values).unique()
    with contextlib.suppress(pa.ArrowException):
        if is_number(values.type) and is_number(known.type):
            values = values.cast(known.type)
    return States.from_arrow(values.cast(pa.string()) if is_text(values.type) else values)


def unite(one: States, other: States, subject: str = "The target") -> tuple[States, Integers, Integers]:
    """All the classes in order, and the places of each side's among them."""
    dtype = one.type if one.type == other.type else common_type(one.type, other.type, subject)
    sides = [side.values if side.type == dtype else side.arrow.cast(dtype).to_pylist() for side in (one, other)]
    classes = States(sorted({*sides[0], *sides[1]}), dtype)
    _check_count(len(classes), subject)
    first, second = (np.array([classes.matcher.exact[value] for value in side], np.int64) for side in sides)
    return classes, first, second


def _check_count(classes: int, subject: str) -> None:
    if classes > MOST_CLASSES:
        raise TooLargeError(
            f"{subject} has at least {classes:,} different values, past the limit of {MOST_CLASSES:,} classes. "
            "Check that it is the right column, or group its values."
        )

"""Naive Bayes statistics as the content of a model file, and back."""

from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa

from fastbayes_kernels.statistics.histograms import COUNTS, HIGH, LOW

from ...arguments import check_amount
from ...base.model_files import require
from ...features.classes import MOST_CLASSES
from ...statistics import moments
from ...statistics.categories import CategoryCounts
from ...statistics.histogram import CELLS, Histogram
from ...tables.states import States
from .statistics import Statistics


def _counts_content(part: CategoryCounts) -> dict[str, Any]:
    states, counts = part.sorted()
    return {"values": states.arrow, "counts": counts, "rows": part.rows}


def to_content(statistics: Statistics) -> dict[str, Any]:
    return {
        "inputs": statistics.inputs,
        "ignored": sorted(statistics.ignored),
        "target": statistics.target,
        "classes": statistics.classes.arrow,
        "class_weights": statistics.class_weights,
        "categories": {name: _counts_content(part) for name, part in statistics.categories.items()},
        "words": {name: _counts_content(part) for name, part in statistics.words.items()},
        "epsilon": statistics.epsilon,
        "histograms": {
            name: {"cells": part.sorted_cells(), "shift": part.shift, "cuts": part.cuts}
            for name, part in statistics.histograms.items()
        },
        "moments": {"names": statistics.moments.names, "fields": statistics.moments.fields},
        "dates": sorted(statistics.dates),
        "rows": statistics.rows,
        "unlabelled": statistics.unlabelled,
        "missing": dict(sorted(statistics.missing.items())),
    }


def from_content(content: dict[str, Any]) -> Statistics:
    """Kernels trust these shapes, so every one is checked."""
    inputs, classes = tuple(content["inputs"]), checked_states(content["classes"])
    require(
        all(isinstance(name, str) for name in inputs) and len(set(inputs)) == len(inputs),
        "the list of columns",
    )
    require(0 < len(classes) <= MOST_CLASSES and isinstance(content["target"], str | None), "the target")
    statistics = Statistics(
        inputs,
        frozenset(content["ignored"]),
        content["target"],
        classes,
        checked_weights(content["class_weights"], (len(classes),)),
        _moments(content["moments"], len(classes)),
        {name: _categories(part, len(classes)) for name, part in content["categories"].items()},
        {name: _histogram(part, len(classes)) for name, part in content["histograms"].items()},
        frozenset(content["dates"]),
        int(content["rows"]),
        int(content["unlabelled"]),
        Counter({name: int(count) for name, count in content["missing"].items()}),
        {name: _categories(part, len(classes)) for name, part in content["words"].items()},
        None if content["epsilon"] is None else check_amount(content["epsilon"], "epsilon"),
    )
    stored = {*statistics.categories, *statistics.histograms, *statistics.moments.names, *statistics.words}
    require(
        stored <= set(inputs) - statistics.ignored and statistics.ignored <= set(inputs),
        "the list of columns",
    )
    require(statistics.class_weights.any(), "the weight of the classes")
    statistics.check_one_kind_each()
    return statistics


def checked_states(values: pa.Array) -> States:
    states = States.from_arrow(values)
    require(all(a < b for a, b in zip(states.values, states.values[1:])), "the order of a list of values")
    return states


def _floats(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    require(array.dtype == np.float64 and array.shape == shape and not np.isnan(array).any(), "an array")
    return array


def checked_weights(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    require(((_floats(array, shape) >= 0) & (array < 1e200)).all(), "a count")
    return array


def _categories(part: dict[str, Any], classes: int) -> CategoryCounts:
    states = checked_states(part["values"])
    return CategoryCounts(
        list(states.values), states.type, checked_weights(part["counts"], (len(states), classes)), int(part["rows"])
    )


def _histogram(part: dict[str, Any], classes: int) -> Histogram:
    cells, shift, cuts = (
        _floats(part["cells"], (len(part["cells"]), COUNTS + classes)),
        int(part["shift"]),
        part["cuts"],
    )
    require(0 < len(cells) <= CELLS and 0 <= shift < 64, "a histogram's size")
    checked_weights(cells[:, COUNTS:], (len(cells), classes))
    if cuts is None:
        ordered = (cells[:, LOW] <= cells[:, HIGH]).all() and (cells[:-1, HIGH] < cells[1:, LOW]).all()
        require(ordered and np.isfinite(cells).all() and cells[:, COUNTS:].any(axis=1).all(), "a histogram")
    else:
        require((_floats(cuts, (len(cells) - 1,))[:-1] < cuts[1:]).all(), "a list of cut points")
    return Histogram(cells, shift, cuts)


def _moments(part: dict[str, Any], classes: int) -> moments.Moments:
    fields = _floats(part["fields"], (5, classes, len(part["names"])))
    checked_weights(fields[moments.WEIGHT], fields.shape[1:])
    require(np.isfinite(fields[: moments.LOW]).all() and (fields[moments.SQUARES] >= 0).all(), "a variance")
    return moments.Moments(list(part["names"]), fields)

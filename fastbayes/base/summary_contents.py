"""A table's summary as the content of a model file, and back."""

from collections import Counter

import numpy as np

from fastbayes_kernels.statistics.histograms import COUNTS, HIGH, LOW

from ..features.classes import is_one_class
from ..features.kinds import ARRAY_TARGET
from ..features.summary import TableSummary
from ..statistics.categories import CategoryCounts
from ..statistics.detail import MOST_SETTLED_CELLS
from ..statistics.histogram import Histogram
from ..statistics.moments import Fields, Moments
from ..tables.memory import positional_names
from .contents import (
    checked_floats,
    checked_names,
    checked_range,
    checked_sorted_states,
    checked_weights,
    classes_content,
    classes_from,
)
from .model_files import Content, require

_MOST_COLUMNS = 2**27
_MOST_ROWS = 2**53


def summary_content(summary: TableSummary) -> Content:
    """Pass it through `without_identifiers` first."""
    is_array = summary.inputs == positional_names(len(summary.inputs))
    return {
        "inputs": len(summary.inputs) if is_array else summary.inputs,
        "ignored": sorted(summary.ignored),
        "target": summary.target,
        "classes": classes_content(summary.classes),
        "class_weights": summary.class_weights,
        "categories": {name: _counts_content(counts) for name, counts in summary.categories.items()},
        "words": {name: _counts_content(counts) for name, counts in summary.words.items()},
        "histograms": {name: _histogram_content(histogram) for name, histogram in summary.histograms.items()},
        "moments": {"names": summary.moments.names, "fields": summary.moments.array},
        "ranges": summary.ranges,
        "dates": sorted(summary.dates),
        "declared": sorted(summary.declared),
        "withheld": sorted(summary.withheld),
        "forgotten": sorted(summary.forgotten),
        "rows": summary.rows,
        "unlabelled": summary.unlabelled,
        "missing": dict(sorted(summary.missing.items())),
    }


def _counts_content(counted: CategoryCounts) -> Content:
    counted = counted.sorted()
    return {"values": counted.states().arrow, "counts": counted.counts, "occurrences": counted.occurrences}


def _histogram_content(histogram: Histogram) -> Content:
    return {
        "cells": histogram.sorted_cells(),
        "shift": histogram.shift,
        "cuts": histogram.cuts,
        "has_detail": histogram.has_detail,
    }


def summary_from(content: Content) -> TableSummary:
    inputs = _inputs_from(content["inputs"])
    ignored = frozenset(content["ignored"])
    classes = classes_from(content["classes"])
    if not is_one_class(classes):
        checked_sorted_states(content["classes"])
    require(isinstance(content["target"], str | None), "the target")
    summary = TableSummary(
        inputs,
        tuple(name for name in inputs if name not in ignored) if ignored else inputs,
        ignored,
        content["target"],
        classes,
        checked_weights(content["class_weights"], (len(classes),)),
        _moments_from(content["moments"], len(classes)),
        categories={name: _counts_from(part, len(classes)) for name, part in content["categories"].items()},
        histograms={name: _histogram_from(part, len(classes)) for name, part in content["histograms"].items()},
        words={name: _counts_from(part, len(classes)) for name, part in content["words"].items()},
        ranges={name: checked_range(ends) for name, ends in content["ranges"].items()},
        dates=frozenset(content["dates"]),
        declared=frozenset(content["declared"]),
        withheld=frozenset(content["withheld"]),
        forgotten=frozenset(content["forgotten"]),
        rows=int(content["rows"]),
        unlabelled=int(content["unlabelled"]),
        missing=Counter({name: int(count) for name, count in content["missing"].items()}),
    )
    described = {*summary.categories, *summary.words, *summary.numeric_columns(), *summary.withheld, *summary.forgotten}
    require(described <= set(summary.names) and ignored <= set(inputs), "the list of columns")
    require(summary.class_weights.any() and 0 < summary.rows < _MOST_ROWS, "the weight of the rows")
    summary.check_one_kind_each()
    return summary


def _inputs_from(content: int | list[str]) -> tuple[str, ...]:
    if not isinstance(content, int):
        return checked_names(content)
    require(0 < content <= _MOST_COLUMNS, "the number of columns")
    return positional_names(content)


def _counts_from(content: Content, classes: int) -> CategoryCounts:
    states = checked_sorted_states(content["values"])
    occurrences = content["occurrences"]
    require(occurrences.dtype == np.int64 and occurrences.shape == (len(states),), "an array")
    counts = checked_weights(content["counts"], (len(states), classes))
    return CategoryCounts(list(states.values), states.type, counts, occurrences)


def _histogram_from(content: Content, classes: int) -> Histogram:
    cells = checked_floats(content["cells"], (len(content["cells"]), COUNTS + classes))
    shift = int(content["shift"])
    cuts = content["cuts"]
    require(0 < len(cells) <= MOST_SETTLED_CELLS and 0 <= shift < 64, "a histogram's size")
    checked_weights(cells[:, COUNTS:], (len(cells), classes))
    if cuts is None:
        are_ordered = (cells[:, LOW] <= cells[:, HIGH]).all() and (cells[:-1, HIGH] < cells[1:, LOW]).all()
        require(are_ordered and np.isfinite(cells).all() and cells[:, COUNTS:].any(axis=1).all(), "a histogram")
    else:
        checked_floats(cuts, (len(cells) - 1,))
        require((cuts[:-1] < cuts[1:]).all(), "a list of cut points")
    return Histogram(cells, shift, cuts, bool(content["has_detail"]))


def _moments_from(content: Content, classes: int) -> Moments:
    names = checked_names(content["names"])
    moments = Moments(names, checked_floats(content["fields"], (len(Fields._fields), classes, len(names))))
    fields = moments.by_class
    checked_weights(fields.weight, (classes, len(names)))
    require(np.isfinite([fields.mean, fields.squares]).all() and (fields.squares >= 0).all(), "a variance")
    return moments


def summary_from_format_1(statistics: Content) -> Content:
    """The content of a summary, from the statistics of a model of format 1. What they lack is empty.

    Every column that the model used counts as declared, so that no later rule on identifiers changes its answers.
    """
    inputs = statistics["inputs"]
    categories = statistics.get("categories", {})
    withheld = [name for name, part in categories.items() if not len(part["values"])]
    declared = [name for name in (() if isinstance(inputs, int) else inputs) if name not in withheld]
    classes = len(statistics["class_weights"])
    empty = {
        "ignored": [],
        "moments": {"names": [], "fields": Moments.empty([], classes).array},
        "ranges": {},
        "dates": [],
        "forgotten": [],
        "missing": {},
    }
    changed = {
        "categories": {name: _with_occurrences(part) for name, part in categories.items() if name not in withheld},
        "words": {name: _with_occurrences(part) for name, part in statistics.get("words", {}).items()},
        "histograms": {name: part | {"has_detail": False} for name, part in statistics.get("histograms", {}).items()},
        "declared": [*declared, statistics["target"] or ARRAY_TARGET],
        "withheld": withheld,
    }
    return empty | statistics | changed


def _with_occurrences(part: Content) -> Content:
    """Format 1 kept each value's weight, but not its number of rows."""
    weights = np.nan_to_num(part["counts"].sum(axis=1))
    return part | {"occurrences": np.rint(weights).clip(1, 2**31).astype(np.int64)}

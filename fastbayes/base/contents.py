"""Arrays, states and schemas as the content of a model file, and back. Kernels trust them, so all is checked."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, get_args

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats

from ..features.classes import MOST_CLASSES, ONE_CLASS, is_one_class
from ..features.privacy import rounded_ranges
from ..features.schema import Feature, Reason, Schema, Training
from ..tables.states import Bins, States
from ..tables.table import Range
from .model_files import Content, require

_HEAVIEST = 1e200


def checked_floats(array: np.ndarray, shape: tuple[int, ...]) -> Floats:
    require(array.dtype == np.float64 and array.shape == shape and not np.isnan(array).any(), "an array")
    return array


def checked_weights(array: np.ndarray, shape: tuple[int, ...]) -> Floats:
    checked_floats(array, shape)
    require(((array >= 0) & (array < _HEAVIEST)).all(), "a count")
    return array


def checked_names(names: Sequence[Any]) -> tuple[str, ...]:
    are_text = isinstance(names, list) and all(isinstance(name, str) for name in names)
    require(are_text and len(set(names)) == len(names), "a list of columns")
    return tuple(names)


def checked_range(ends: Any) -> Range:
    low, high = map(float, ends)
    require(-np.inf < low <= high < np.inf, "a range")
    return low, high


def checked_states(values: pa.Array) -> States:
    states = States.from_arrow(values)
    require(0 < len(states) == len(set(states.values)), "a list of values")
    return states


def checked_sorted_states(values: pa.Array) -> States:
    states = States.from_arrow(values)
    require(len(states) and all(low < high for low, high in pairwise(states.values)), "the order of a list of values")
    return states


def classes_content(classes: States) -> pa.Array | None:
    return None if is_one_class(classes) else classes.arrow


def classes_from(content: pa.Array | None) -> States:
    if content is None:
        return ONE_CLASS
    require(len(content) <= MOST_CLASSES, "the list of classes")
    return checked_states(content)


def states_content(states: States) -> Content:
    if isinstance(states, Bins):
        return {"cuts": states.cuts, "dates": states.dates, "abridged": states.is_abridged}
    return {"states": states.arrow}


def states_from(content: Content) -> States:
    """The cuts of format 1 were not moved to round numbers, so they are abridged."""
    if "cuts" in content:
        return Bins(content["cuts"], bool(content["dates"]), bool(content.get("abridged", True)))
    return checked_states(content["states"])


def schema_to_share(schema: Schema) -> Schema:
    """As it may be saved or pickled: with the counts summed over the classes, and ranges that give no id away."""
    known = {name: feature.range for name, feature in schema.features.items() if feature.range is not None}
    dates = frozenset(name for name, feature in schema.features.items() if feature.dates)
    ranges = rounded_ranges(known, dates)
    features = {}
    for name, feature in schema.features.items():
        counts = None if feature.counts is None else feature.counts.sum(axis=1, keepdims=True)
        features[name] = feature._replace(counts=counts, range=ranges.get(name))
    return schema._replace(features=features)


def schema_content(schema: Schema) -> Content:
    """For a model that keeps no summary."""
    features = {
        name: {
            "kind": feature.kind,
            "states": None if feature.states is None else states_content(feature.states),
            "counts": None if feature.counts is None else feature.counts[:, 0],
            "range": feature.range,
            "dates": feature.dates,
        }
        for name, feature in schema_to_share(schema).features.items()
    }
    return {
        "inputs": schema.inputs,
        "target": schema.target,
        "classes": classes_content(schema.classes),
        "features": features,
        "left_out": schema.left_out,
        "training": schema.training,
    }


def schema_from(content: Content) -> Schema:
    inputs = checked_names(content["inputs"])
    features = {name: _feature_from(feature) for name, feature in content["features"].items()}
    require(features.keys() <= set(inputs), "the list of columns")
    require(isinstance(content["target"], str | None), "the target")
    left_out: Mapping[str, Reason] = dict(content["left_out"])
    require(all(reason in get_args(Reason) for reason in left_out.values()), "a reason")
    rows, unlabelled, missing = content["training"]
    training = Training(int(rows), int(unlabelled), {str(name): int(count) for name, count in missing.items()})
    return Schema(inputs, content["target"], classes_from(content["classes"]), features, left_out, training)


def _feature_from(content: Content) -> Feature:
    states = None if content["states"] is None else states_from(content["states"])
    counts = None
    if content["counts"] is not None and states is not None:
        counts = checked_weights(content["counts"], (len(states),))[:, None]
    known = None if content["range"] is None else checked_range(content["range"])
    return Feature(str(content["kind"]), states, counts, known, bool(content["dates"]))

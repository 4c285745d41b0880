"""A fitted additive classifier as the content of a model file, and back."""

from collections.abc import Mapping

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.scoring.packed_terms import MOST_AXES

from ...base.contents import checked_floats, checked_names, checked_weights, schema_content, schema_from
from ...base.model_files import Content, require
from ...features.kinds import CATEGORICAL, TEXT
from ...features.schema import Feature
from ...tables.cells import is_text
from ...tables.states import Bins
from ..terms.parameters import Gaussians, Interaction, Lookup, SumOfTerms
from .parameters import AdditiveParameters, Support

_LARGEST_VALUE = 1e50  # sums of values, and their weighted squares, stay finite


def additive_content(parameters: AdditiveParameters) -> Content:
    model = parameters.model
    supports = parameters.supports
    lookups = {}
    for name, lookup in model.lookups.items():
        lookups[name] = {"values": lookup.values, "if_missing": lookup.if_missing, **supports[name,]._asdict()}
    interactions = []
    for interaction in model.interactions:
        interactions.append(interaction._asdict() | {"weights": supports[interaction.names].weights})
    return {
        "schema": schema_content(model.schema),
        "prior": model.prior,
        "intercept": model.baseline,
        "total_weight": parameters.total_weight,
        "lookups": lookups,
        "interactions": interactions,
    }


def additive_from(content: Content) -> AdditiveParameters:
    schema = schema_from(content["schema"])
    classes = len(schema.classes)
    require(content["schema"]["classes"] is not None, "the list of classes")
    require(content["lookups"].keys() == schema.features.keys(), "the list of terms")
    prior = checked_weights(content["prior"], (classes,))
    require(abs(prior.sum() - 1) < 1e-6, "the prior")

    lookups = {}
    supports: dict[tuple[str, ...], Support] = {}
    for name, feature in schema.features.items():
        lookups[name], supports[name,] = _lookup_from(content["lookups"][name], feature, classes)
    interactions = []
    for fields in content["interactions"]:
        interaction = _interaction_from(fields, schema.features, classes)
        require(interaction.names not in supports, "the list of interactions")
        supports[interaction.names] = Support(checked_weights(fields["weights"], interaction.values.shape[:-1]), None)
        interactions.append(interaction)

    intercept = _checked_values(content["intercept"], (classes,))
    model = SumOfTerms(schema, prior, lookups, Gaussians.none(classes), interactions=interactions, intercept=intercept)
    total_weight = float(content["total_weight"])
    require(0 < total_weight < np.inf, "the total weight")
    require(all(0 < support.weights.sum() < total_weight * _LARGEST_VALUE for support in supports.values()), "a count")
    return AdditiveParameters(model, supports, total_weight)


def _checked_values(array: np.ndarray, shape: tuple[int, ...]) -> Floats:
    require((abs(checked_floats(array, shape)) < _LARGEST_VALUE).all(), "a term's value")
    return array


def _checked_state_count(feature: Feature) -> int:
    """The scorer finds a column's codes by its kind, so the states must be of that kind."""
    states = feature.states
    require(states is not None, "a column")
    assert states is not None
    if isinstance(states, Bins):
        require(feature.kind not in (CATEGORICAL, TEXT) and feature.dates == states.dates, "a column's kind")
    else:
        require(feature.kind == CATEGORICAL or (feature.kind == TEXT and is_text(states.type)), "a column's kind")
    return len(states)


def _lookup_from(content: Content, feature: Feature, classes: int) -> tuple[Lookup, Support]:
    states = _checked_state_count(feature)
    values = _checked_values(content["values"], (states, classes))
    if_missing = None if content["if_missing"] is None else _checked_values(content["if_missing"], (classes,))
    weights = checked_weights(content["weights"], (FIRST_CODE + states,))
    stderr = checked_weights(content["stderr"], (FIRST_CODE + states, classes))
    return Lookup(values, if_missing), Support(weights, stderr)


def _interaction_from(content: Content, features: Mapping[str, Feature], classes: int) -> Interaction:
    names = checked_names(content["names"])
    shape = content["values"].shape[:-1]
    require(2 <= len(names) <= MOST_AXES and len(names) == len(content["groups"]) == len(shape), "an interaction")
    require(names == tuple(name for name in features if name in names), "an interaction's list of columns")
    groups = tuple(map(_checked_groups, content["groups"], [features[name] for name in names], shape))
    return Interaction(names, groups, _checked_values(content["values"], (*shape, classes)))


def _checked_groups(groups: np.ndarray, feature: Feature, codes: int) -> Integers:
    """`codes` is the length of their axis."""
    has_shape = groups.dtype == np.int64 and groups.shape == (_checked_state_count(feature),)
    require(has_shape and feature.kind != TEXT, "an interaction's axis")
    require(groups.min() >= 0 and groups.max() < codes - FIRST_CODE, "a group")
    require(not isinstance(feature.states, Bins) or (np.diff(groups) >= 0).all(), "the order of a number's groups")
    return groups

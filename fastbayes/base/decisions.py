"""Choose each row's class from its probabilities, by a threshold or by the costs of errors."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from fastbayes_kernels.arrays import Floats

from ..arguments import check_amount
from ..errors import InputError, list_some, quote, suggest
from ..tables.states import States
from ..tables.types import Label

ByLabel = Mapping[str, float] | Mapping[int, float] | Mapping[Label, float]
Threshold = float | ByLabel
Costs = (
    Mapping[tuple[str, str], float]
    | Mapping[tuple[int, int], float]
    | Mapping[tuple[Label, Label], float]
    | Sequence[Sequence[float]]
    | Floats
)
DecisionRule = Callable[[Floats], np.ndarray]  # from probabilities as (classes, rows) to each row's class


def place_of(classes: States, label: Label) -> int:
    place = classes.matcher.find(label)
    if place is None:
        raise InputError(f"The model has no class {quote(label)}. {suggest(label, classes.values)}")
    return place


def decision_rule(classes: States, threshold: Threshold | None, costs: Costs | None) -> DecisionRule | None:
    if threshold is not None and costs is not None:
        raise InputError("Give a threshold or costs, not both.")
    if costs is not None:
        matrix = _cost_matrix(classes, costs)
        return lambda probabilities: (matrix.T @ probabilities).argmin(axis=0)
    return None if threshold is None else _threshold_rule(classes, threshold)


def _threshold_rule(classes: States, threshold: Threshold) -> DecisionRule:
    if not isinstance(threshold, Mapping) and len(classes) == 2:
        threshold = {classes.values[1]: threshold}
    if not isinstance(threshold, Mapping) or len(threshold) != 1 or len(classes) < 2:
        raise InputError(f"Say which one of the classes {list_some(classes.values)} the threshold is for.")
    ((label, least),) = threshold.items()
    place = place_of(classes, label)
    if check_amount(least, "The threshold") > 1:
        raise InputError(f"The threshold must be a probability, not {least}.")
    others = np.delete(np.arange(len(classes)), place)

    def decide(probabilities: Floats) -> np.ndarray:
        likeliest_other = others[probabilities[others].argmax(axis=0)]
        return np.where(probabilities[place] >= least, place, likeliest_other)

    return decide


def _cost_matrix(classes: States, costs: Costs) -> Floats:
    """As [true class, predicted class]. An error that a dict leaves out costs one."""
    matrix = 1 - np.eye(len(classes))
    if isinstance(costs, Mapping) and all(isinstance(pair, tuple) and len(pair) == 2 for pair in costs):
        for (true, predicted), cost in costs.items():
            matrix[place_of(classes, true), place_of(classes, predicted)] = check_amount(cost, "A cost")
        return matrix
    given = np.array(costs, object)
    if given.shape != matrix.shape:
        raise InputError(f"costs must be {{(true, predicted): cost}}, or a matrix of the shape {matrix.shape}.")
    return np.reshape([check_amount(cost, "A cost") for cost in given.flat], matrix.shape)

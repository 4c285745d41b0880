"""Train a network by Adam (Kingma and Ba, 2015)."""

import math
from typing import NamedTuple

from ..arrays import Floats
from ..compiling import kernel
from ..simd.memory import window
from .gradients import TiledRows, loss_gradient
from .layers import PackedLayers

# The share of each moving average that a step keeps, and the share that it takes from the new gradient.
_MEAN_KEPT = 0.9
_MEAN_TAKEN = 0.1
_SQUARE_KEPT = 0.999
_SQUARE_TAKEN = 0.001
_EPSILON = 1e-8


class AdamState(NamedTuple):
    """Each array is laid out like the network's parameters, and starts at zero."""

    rate: float
    gradient: Floats  # scratch
    mean: Floats  # the gradient's moving average
    square: Floats  # that of its square


@kernel
def descend(
    network: PackedLayers,
    rows: TiledRows,
    constrained: int,
    on_weights: Floats,
    on_derivatives: float,
    work: Floats,
    adam: AdamState,
    first_step: int,
    end_step: int,
) -> None:
    """Take the steps from `first_step` up to `end_step`. The arguments before `adam` are those of `loss_gradient`."""
    size = len(network.parameters)
    gradient = window(adam.gradient, 0, size)
    mean = window(adam.mean, 0, size)
    square = window(adam.square, 0, size)
    for step in range(first_step, end_step):
        loss_gradient(network, rows, step, constrained, on_weights, on_derivatives, work, gradient)
        # The averages start at zero, which biases the early ones.
        rate = adam.rate / (1 - _MEAN_KEPT ** (step + 1.0))
        correction = 1 / (1 - _SQUARE_KEPT ** (step + 1.0))
        for place in range(size):
            mean[place] = _MEAN_KEPT * mean[place] + _MEAN_TAKEN * gradient[place]
            square[place] = _SQUARE_KEPT * square[place] + _SQUARE_TAKEN * gradient[place] * gradient[place]
            network.parameters[place] -= rate * mean[place] / (math.sqrt(square[place] * correction) + _EPSILON)

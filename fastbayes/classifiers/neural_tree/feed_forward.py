"""A feed-forward network and its derivatives."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from fastbayes_kernels.arrays import Floats, aligned_zeros
from fastbayes_kernels.neural.jacobians import JACOBIANS, LAYER, OUTPUTS, ROWS, STRENGTHS, Net, evaluate
from fastbayes_kernels.simd.vectors import LANES

from ...arguments import check_share
from ...errors import InputError
from ...threads import ordered_map

_CHUNK_PRODUCTS = 2**26


class FeedForward:
    """Layers of units that apply (1 + tanh(u / theta)) / 2.

    weights: for each layer, an array of inputs x outputs. biases: for each layer, one for each output.
    """

    def __init__(self, weights: Sequence[Any], biases: Sequence[Any], theta: float = 0.8) -> None:
        self.theta = check_share(theta, "theta", math.inf)
        matrices, offsets = (
            [_finite(own, "weights", 2) for own in weights],
            [_finite(own, "biases", 1) for own in biases],
        )
        shapes = [own.shape for own in matrices]
        sizes = [shape[0] for shape in shapes[:1]] + [len(own) for own in offsets]
        if not shapes or shapes != list(pairwise(sizes)) or 0 in sizes:
            raise InputError(
                f"Weights of the shapes {shapes} and biases of the lengths {sizes[1:]} do not make layers."
            )
        layers, units = np.zeros(len(sizes), LAYER), np.array(sizes)
        layers["units"], layers["first_unit"], layers["pitch"] = (
            units,
            units.cumsum() - units,
            -(-units // LANES) * LANES,
        )
        lengths = (units[:-1] + 1) * layers["pitch"][1:]
        layers["weights"][1:] = lengths.cumsum() - lengths
        self.sizes, self._net = sizes, Net(layers, aligned_zeros(1, lengths.sum())[0], 2 / self.theta)
        for block, matrix, offset in zip(self._blocks(self._net.parameters), matrices, offsets):
            block[:-1], block[-1] = matrix, offset

    def _blocks(self, flat: Floats) -> list[Floats]:
        """Each layer's weights above its biases, as views."""
        layers = zip(self.sizes, self._net.layers[1:].tolist())
        return [
            flat[start:][: (inputs + 1) * pitch].reshape(-1, pitch)[:, :units]
            for inputs, (units, _, pitch, start) in layers
        ]

    @property
    def weights(self) -> list[Floats]:
        return [block[:-1].copy() for block in self._blocks(self._net.parameters)]

    @property
    def biases(self) -> list[Floats]:
        return [block[-1].copy() for block in self._blocks(self._net.parameters)]

    def predict(self, X: Any) -> Floats:
        """The outputs, as rows x outputs."""
        return self._evaluate(X, OUTPUTS, self.sizes[-1])

    def jacobian(self, X: Any) -> Floats:
        """Each output's derivative by each input, as rows x outputs x inputs."""
        return self._evaluate(X, JACOBIANS, self.sizes[-1], self.sizes[0])

    def strengths(self, X: Any) -> Floats:
        """The mean of the Jacobians' absolute values, as outputs x inputs. Its memory does not grow with the rows."""
        return self._evaluate(X, STRENGTHS, self.sizes[-1], self.sizes[0])

    def _evaluate(self, X: Any, task: int, *shape: int) -> Floats:
        X = np.asarray(X)
        if X.ndim != 2 or X.shape[1] != self.sizes[0] or (task == STRENGTHS and not len(X)):
            raise InputError(f"Expected rows of {self.sizes[0]} inputs, not an array of the shape {X.shape}.")
        out = np.zeros(shape) if task == STRENGTHS else np.empty((len(X), *shape))
        step = (
            min(2**17 // self.sizes[0], _CHUNK_PRODUCTS // (len(self._net.parameters) * shape[0])) // ROWS * ROWS + ROWS
        )

        def run(start: int) -> Floats:
            own = np.zeros(shape) if task == STRENGTHS else out[start : start + step]
            rows, work = (
                _finite(X[start : start + step], "inputs", 2, start),
                aligned_zeros(1, 2 * ROWS * sum(self.sizes))[0],
            )
            evaluate(self._net, task, rows, work, own.reshape(-1))
            return own

        for part in ordered_map(run, range(0, len(X), step)):
            if task == STRENGTHS:
                out += part / len(X)
        return out


def _finite(given: Any, name: str, axes: int, first_row: int = 0) -> Floats:
    try:
        array = np.require(given, float, ["C", "A", "W"])
    except (TypeError, ValueError):
        raise InputError(f"The {name} must be arrays of numbers.") from None
    if array.ndim != axes:
        raise InputError(f"Each layer's {name} must have {axes} axes, not the shape {array.shape}.")
    if not (finite := np.isfinite(array)).all():
        row = first_row + int(np.argwhere(~finite)[0, 0]) + 1
        raise InputError(f"The {name} must be finite, but row {row:,} holds {array[~finite][0]}.")
    return array

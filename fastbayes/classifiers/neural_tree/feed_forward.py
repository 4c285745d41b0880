"""A feed-forward network and its derivatives."""

import math
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from fastbayes_kernels.arrays import Floats, aligned_zeros
from fastbayes_kernels.neural.jacobians import TILES_TO_EVALUATE, NetworkQuantity, evaluate
from fastbayes_kernels.neural.layers import ROWS

from ...arguments import check_share
from ...errors import InputError
from ...threads import ordered_map
from .packing import layer_blocks, pack_layers

# A thread takes a chunk of rows at a time.
_CHUNK_INPUTS = 2**17
_CHUNK_PRODUCTS = 2**26


class LayerParameters(NamedTuple):
    """A network as plain data: the arguments of `FeedForward`."""

    weights: list[Floats]
    biases: list[Floats]
    theta: float

    @classmethod
    def of(cls, network: FeedForward) -> LayerParameters:
        return cls(network.weights, network.biases, network.theta)


class FeedForward:
    """A network of any depth, whose units apply (1 + tanh(u / theta)) / 2 to their weighted sums u.

    Parameters
    ----------
    weights : list of arrays
        For each layer, an array of shape (its inputs, its units).
    biases : list of arrays
        For each layer, one number for each unit.
    theta : float
        The width of the units' curve.

    Attributes
    ----------
    sizes : list of int
        The number of inputs, and then of the units in each layer.
    theta : float

    Examples
    --------
    >>> import fastbayes as fb
    >>> network = fb.FeedForward([[[1.0], [-2.0]]], [[0.0]])
    >>> network.sizes
    [2, 1]
    """

    def __init__(self, weights: Sequence[ArrayLike], biases: Sequence[ArrayLike], theta: float = 0.8) -> None:
        self.theta = check_share(theta, "theta", math.inf)
        matrices = [_finite_array(matrix, "weights", axes=2) for matrix in weights]
        vectors = [_finite_array(vector, "biases", axes=1) for vector in biases]
        self.sizes = _layer_sizes(matrices, vectors)
        self._packed = pack_layers(matrices, vectors, self.theta)

    @property
    def weights(self) -> list[Floats]:
        """A copy of each layer's weights, of shape (its inputs, its units)."""
        return [block[:-1].copy() for block in layer_blocks(self._packed, self._packed.parameters)]

    @property
    def biases(self) -> list[Floats]:
        """A copy of each layer's biases."""
        return [block[-1].copy() for block in layer_blocks(self._packed, self._packed.parameters)]

    def predict(self, X: ArrayLike) -> Floats:
        """The outputs for each row.

        Parameters
        ----------
        X : array of shape (rows, inputs)
            Finite numbers.

        Returns
        -------
        array of shape (rows, outputs)

        Examples
        --------
        >>> import fastbayes as fb
        >>> fb.FeedForward([[[1.0], [-2.0]]], [[0.0]]).predict([[2, 1]]).tolist()
        [[0.5]]
        """
        return self._for_each_row(X, NetworkQuantity.OUTPUTS, (self.sizes[-1],))

    def jacobian(self, X: ArrayLike) -> Floats:
        """Each output's derivative by each input, for each row.

        Parameters
        ----------
        X : array of shape (rows, inputs)
            Finite numbers.

        Returns
        -------
        array of shape (rows, outputs, inputs)

        Examples
        --------
        >>> import fastbayes as fb
        >>> fb.FeedForward([[[1.0], [-2.0]]], [[0.0]]).jacobian([[2, 1]]).tolist()
        [[[0.625, -1.25]]]
        """
        return self._for_each_row(X, NetworkQuantity.JACOBIANS, (self.sizes[-1], self.sizes[0]))

    def strengths(self, X: ArrayLike) -> Floats:
        """The mean over the rows of the absolute Jacobian. Its memory does not grow with the rows.

        Parameters
        ----------
        X : array of shape (rows, inputs)
            Finite numbers, in at least one row.

        Returns
        -------
        array of shape (outputs, inputs)

        Examples
        --------
        >>> import fastbayes as fb
        >>> fb.FeedForward([[[1.0], [-2.0]]], [[0.0]]).strengths([[2, 1], [0, 0]]).tolist()
        [[0.625, 1.25]]
        """
        rows = self._check_rows(X, fewest=1)
        shape = (self.sizes[-1], self.sizes[0])

        def sum_chunk(chunk: slice) -> Floats:
            sums = np.zeros(shape)
            self._evaluate(rows, chunk, NetworkQuantity.STRENGTHS, sums)
            return sums

        mean = np.zeros(shape)
        for sums in ordered_map(sum_chunk, self._chunks(len(rows))):
            mean += sums / len(rows)
        return mean

    def _for_each_row(self, X: ArrayLike, quantity: NetworkQuantity, shape: tuple[int, ...]) -> Floats:
        rows = self._check_rows(X, fewest=0)
        results = np.empty((len(rows), *shape))

        def fill_chunk(chunk: slice) -> None:
            self._evaluate(rows, chunk, quantity, results[chunk])

        list(ordered_map(fill_chunk, self._chunks(len(rows))))
        return results

    def _check_rows(self, X: ArrayLike, fewest: int) -> np.ndarray:
        rows = np.asarray(X)
        if rows.ndim != 2 or rows.shape[1] != self.sizes[0] or len(rows) < fewest:
            raise InputError(f"Expected rows of {self.sizes[0]} inputs, not an array of the shape {rows.shape}.")
        return rows

    def _chunks(self, rows: int) -> list[slice]:
        """Each is a whole number of tiles."""
        products_per_row = len(self._packed.parameters) * self.sizes[-1]
        most_rows = min(_CHUNK_INPUTS // self.sizes[0], _CHUNK_PRODUCTS // products_per_row)
        step = (most_rows // ROWS + 1) * ROWS
        return [slice(start, start + step) for start in range(0, rows, step)]

    def _evaluate(self, rows: np.ndarray, chunk: slice, quantity: NetworkQuantity, out: Floats) -> None:
        inputs = _finite_array(rows[chunk], "inputs", axes=2, first_row=chunk.start)
        work = aligned_zeros(1, TILES_TO_EVALUATE * ROWS * sum(self.sizes))[0]
        evaluate(self._packed, quantity.value, inputs, work, out.reshape(-1))


def _layer_sizes(weights: list[Floats], biases: list[Floats]) -> list[int]:
    shapes = [matrix.shape for matrix in weights]
    units = [len(vector) for vector in biases]
    if shapes:
        sizes = [shapes[0][0], *units]
        if shapes == list(pairwise(sizes)) and 0 not in sizes:
            return sizes
    raise InputError(f"Weights of the shapes {shapes} and biases of the lengths {units} do not make layers.")


def _finite_array(given: ArrayLike, name: str, axes: int, first_row: int = 0) -> Floats:
    try:
        array = np.require(given, float, ["C", "A", "W"])
    except TypeError, ValueError:
        raise InputError(f"The {name} must be arrays of numbers.") from None
    if array.ndim != axes:
        raise InputError(f"Each layer's {name} must have {axes} axes, not the shape {array.shape}.")
    is_finite = np.isfinite(array)
    if not is_finite.all():
        row = first_row + int(np.argwhere(~is_finite)[0, 0]) + 1
        raise InputError(f"The {name} must be finite, but row {row:,} holds {array[~is_finite][0]}.")
    return array

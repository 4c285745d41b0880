"""The layers of a feed-forward network, and the passes through them for one tile of rows.

A unit applies f(u) = (1 + tanh(u / theta)) / 2, which is the logistic function of gain * u, for gain = 2 / theta.
Its slope is gain f (1 - f). A tile is a flat array (units of all layers, ROWS), with the inputs first, so that the
rows go in the lanes.
"""

from typing import NamedTuple

from ..arrays import Floats, Records, records
from ..compiling import subroutine
from ..simd.exponential import logistic_of_minus
from ..simd.memory import window
from ..simd.products import multiply
from ..simd.vectors import LANES, load, splat, store, where

ROWS = 32  # in a tile
LAYER = records(
    "units",
    "first_unit",  # in a tile
    "pitch",  # its units, rounded up to whole vectors
    "weights",  # where its (earlier layer's units + 1, pitch) parameters start. The last row holds the biases
)
_LARGEST_POWER = 700.0  # whose exponential is finite


class PackedLayers(NamedTuple):
    layers: Records  # a LAYER for the inputs, and one for each layer after them
    parameters: Floats
    gain: float


@subroutine
def activate(values: Floats, gain: float) -> None:
    """Replace each unit's sum by its output. values: (units, ROWS), flat."""
    for place in range(0, len(values), LANES):
        power = load(values, place) * -gain
        power = where(power > -_LARGEST_POWER, power, -_LARGEST_POWER)
        power = where(power < _LARGEST_POWER, power, _LARGEST_POWER)
        store(values, place, logistic_of_minus(power))


@subroutine
def weigh_inputs(network: PackedLayers, depth: int, tile: Floats) -> None:
    """Write a layer's sums, before activation, into its part of the tile."""
    before = network.layers[depth - 1]
    layer = network.layers[depth]
    weights = window(network.parameters, layer.weights, (before.units + 1) * layer.pitch)
    inputs = window(tile, before.first_unit * ROWS, before.units * ROWS)
    sums = window(tile, layer.first_unit * ROWS, layer.units * ROWS)
    for unit in range(layer.units):
        for row in range(0, ROWS, LANES):
            store(sums, unit * ROWS + row, weights[before.units * layer.pitch + unit])
    multiply(weights, 1, layer.pitch, inputs, ROWS, sums, True)


@subroutine
def forward(network: PackedLayers, first_depth: int, tile: Floats) -> None:
    """Write the outputs of the layers from `first_depth` on into the tile."""
    for depth in range(first_depth, len(network.layers)):
        layer = network.layers[depth]
        weigh_inputs(network, depth, tile)
        activate(window(tile, layer.first_unit * ROWS, layer.units * ROWS), network.gain)


@subroutine
def differentiate(network: PackedLayers, output: int, tile: Floats, deltas: Floats) -> None:
    """Write one output's derivative by each unit's sum, and by each input, into `deltas`, laid out like the tile."""
    for depth in range(len(network.layers) - 1, 0, -1):
        before = network.layers[depth - 1]
        layer = network.layers[depth]
        is_last = depth == len(network.layers) - 1
        first = output if is_last else 0
        units = 1 if is_last else layer.units
        values = window(tile, (layer.first_unit + first) * ROWS, units * ROWS)
        layer_deltas = window(deltas, (layer.first_unit + first) * ROWS, units * ROWS)
        for place in range(0, len(layer_deltas), LANES):
            value = load(values, place)
            slope = value * (splat(1.0) - value) * network.gain
            store(layer_deltas, place, slope if is_last else slope * load(layer_deltas, place))
        weights = window(network.parameters, layer.weights + first, before.units * layer.pitch)
        earlier_deltas = window(deltas, before.first_unit * ROWS, before.units * ROWS)
        multiply(weights, layer.pitch, 1, layer_deltas, ROWS, earlier_deltas, False)

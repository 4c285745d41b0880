"""Feed-forward networks and their derivatives, for a tile of rows in the lanes.

A unit applies f(u) = (1 + tanh(u / theta)) / 2, which is the logistic function of gain u, for gain = 2 / theta.
Its slope is gain f (1 - f). A tile is an array (units of all layers, ROWS), with the inputs first.
"""

from typing import NamedTuple

from ..arrays import Floats, Integers, Records, records
from ..compiling import kernel, subroutine
from ..simd.exponential import logistic_of_minus
from ..simd.memory import address_of, window
from ..simd.products import multiply, turn
from ..simd.vectors import LANES, load, splat, store, where

ROWS = 32
LAYER = records(
    "units",
    "first_unit",
    "pitch",  # its units, rounded up to whole vectors
    "weights",  # where its (earlier layer's units + 1, pitch) parameters start. The last row holds the biases
)
OUTPUTS, JACOBIANS, STRENGTHS = range(3)


class Net(NamedTuple):
    layers: Records  # from the inputs on
    parameters: Floats
    gain: float


@subroutine
def activate(values: Floats, gain: float) -> None:
    for place in range(0, len(values), LANES):
        power = load(values, place) * -gain
        power = where(power > -700.0, power, -700.0)
        store(values, place, logistic_of_minus(where(power < 700.0, power, 700.0)))


@subroutine
def weigh_inputs(net: Net, depth: int, tile: Floats) -> None:
    """A layer's sums, before activation."""
    before, layer = net.layers[depth - 1], net.layers[depth]
    weights, own = (
        window(net.parameters, layer.weights, (before.units + 1) * layer.pitch),
        window(tile, layer.first_unit * ROWS, layer.units * ROWS),
    )
    for unit in range(layer.units):
        for row in range(0, ROWS, LANES):
            store(own, unit * ROWS + row, weights[before.units * layer.pitch + unit])
    multiply(weights, 1, layer.pitch, window(tile, before.first_unit * ROWS, before.units * ROWS), ROWS, own, True)


@subroutine
def forward(net: Net, first: int, tile: Floats) -> None:
    for depth in range(first, len(net.layers)):
        weigh_inputs(net, depth, tile)
        activate(window(tile, net.layers[depth].first_unit * ROWS, net.layers[depth].units * ROWS), net.gain)


@subroutine
def differentiate(net: Net, output: int, tile: Floats, deltas: Floats) -> None:
    """An output's derivative by each unit's sum, and by each input, laid out like the tile."""
    for depth in range(len(net.layers) - 1, 0, -1):
        before, layer = net.layers[depth - 1], net.layers[depth]
        last = depth == len(net.layers) - 1
        first, units = output * last, 1 if last else layer.units
        own, values = (
            window(deltas, (layer.first_unit + first) * ROWS, units * ROWS),
            window(tile, (layer.first_unit + first) * ROWS, units * ROWS),
        )
        for place in range(0, len(own), LANES):
            slope = load(values, place) * (splat(1.0) - load(values, place)) * net.gain
            store(own, place, slope if last else slope * load(own, place))
        weights = window(net.parameters, layer.weights + first, before.units * layer.pitch)
        multiply(
            weights, layer.pitch, 1, own, ROWS, window(deltas, before.first_unit * ROWS, before.units * ROWS), False
        )


@kernel
def evaluate(net: Net, task: int, inputs: Floats, work: Floats, out: Floats) -> None:
    """inputs: (rows, inputs). work: two tiles, of finite numbers. out, flat, by task:

    OUTPUTS (rows, outputs); JACOBIANS (rows, outputs, inputs); STRENGTHS (outputs, inputs), to which |J| is added.
    """
    width, last = inputs.shape[1], net.layers[len(net.layers) - 1]
    tile, deltas = window(work, 0, len(work) >> 1), window(work, len(work) >> 1, len(work) >> 1)
    for start in range(0, len(inputs), ROWS):
        rows = min(ROWS, len(inputs) - start)
        turn(address_of(inputs) + 8 * start * width, width, rows, width, address_of(tile), ROWS)
        forward(net, 1, tile)
        if task == OUTPUTS:
            turn(
                address_of(tile) + 8 * ROWS * last.first_unit,
                ROWS,
                last.units,
                rows,
                address_of(out) + 8 * start * last.units,
                last.units,
            )
            continue
        for output in range(last.units):
            differentiate(net, output, tile, deltas)
            if task == JACOBIANS:
                turn(
                    address_of(deltas),
                    ROWS,
                    width,
                    rows,
                    address_of(out) + 8 * (start * last.units + output) * width,
                    last.units * width,
                )
            for column in range(width * (task == STRENGTHS)):
                summed = 0.0
                for derivative in window(deltas, column * ROWS, rows):
                    summed += abs(derivative)
                out[output * width + column] += summed


@kernel
def vary(net: Net, tiles: Floats, spans: Integers, choices: Floats, work: Floats, out: Floats) -> None:
    """Add the outputs to out (variants, outputs, rows), with some inputs replaced in each variant.

    tiles: (tiles, inputs, ROWS). spans: (variants, 2), the first input and how many. choices: their values, in turn.
    work: three tiles. Only the first layer's sums change, so they are mended, not made again.
    """
    size, hidden, last = len(work) // 3, net.layers[1], net.layers[len(net.layers) - 1]
    tile, whole = window(work, 0, size), window(work, size, hidden.units * ROWS)
    rest, sums = window(work, 2 * size, len(whole)), window(tile, hidden.first_unit * ROWS, len(whole))
    for index in range(len(tiles)):
        for place in range(tiles.shape[1] * ROWS):
            tile[place] = window(tiles, index * tiles.shape[1] * ROWS, tiles.shape[1] * ROWS)[place]
        weigh_inputs(net, 1, tile)
        for place in range(len(whole)):
            whole[place] = sums[place]
        used = 0
        for variant in range(len(spans)):
            first, count = spans[variant, 0], spans[variant, 1]
            weights = window(net.parameters, hidden.weights + first * hidden.pitch, count * hidden.pitch)
            if not variant or first != spans[variant - 1, 0]:
                multiply(weights, 1, hidden.pitch, window(tile, first * ROWS, count * ROWS), ROWS, rest, False)
            for unit in range(hidden.units):
                added = 0.0
                for column in range(count):
                    added += weights[column * hidden.pitch + unit] * choices[used + column]
                for place in range(unit * ROWS, (unit + 1) * ROWS, LANES):
                    store(sums, place, load(whole, place) - load(rest, place) + added)
            activate(sums, net.gain)
            forward(net, 2, tile)
            for output in range(last.units):
                into = window(out, (variant * last.units + output) * out.shape[2] + index * ROWS, ROWS)
                for row in range(0, ROWS, LANES):
                    store(into, row, load(into, row) + load(tile, (last.first_unit + output) * ROWS + row))
            used += count

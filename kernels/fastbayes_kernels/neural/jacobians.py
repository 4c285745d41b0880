"""A network's outputs, their derivatives by its inputs, and their changes when some inputs are replaced."""

from enum import IntEnum

from ..arrays import WORD, Floats, Integers
from ..compiling import kernel
from ..simd.memory import address_of, window
from ..simd.products import multiply, turn
from ..simd.vectors import LANES, load, store
from .layers import ROWS, PackedLayers, activate, differentiate, forward, weigh_inputs

TILES_TO_EVALUATE = 2  # of scratch
TILES_TO_VARY = 3


class NetworkQuantity(IntEnum):
    """What `evaluate` writes."""

    OUTPUTS = 0  # (rows, outputs)
    JACOBIANS = 1  # (rows, outputs, inputs)
    STRENGTHS = 2  # (outputs, inputs), to which the absolute Jacobian of each row is added


@kernel
def evaluate(network: PackedLayers, quantity: int, inputs: Floats, work: Floats, out: Floats) -> None:
    """Write a NetworkQuantity of the inputs (rows, inputs) into `out`, which is flat.

    work: TILES_TO_EVALUATE tiles. They must hold finite numbers, since the rows that pad a short tile are computed too.
    """
    width = inputs.shape[1]
    last = network.layers[len(network.layers) - 1]
    tile_size = len(work) // TILES_TO_EVALUATE
    tile = window(work, 0, tile_size)
    deltas = window(work, tile_size, tile_size)
    for start in range(0, len(inputs), ROWS):
        rows = min(ROWS, len(inputs) - start)
        turn(address_of(inputs) + WORD * start * width, width, rows, width, address_of(tile), ROWS)
        forward(network, 1, tile)
        if quantity == NetworkQuantity.OUTPUTS:
            source = address_of(tile) + WORD * ROWS * last.first_unit
            turn(source, ROWS, last.units, rows, address_of(out) + WORD * start * last.units, last.units)
            continue
        for output in range(last.units):
            differentiate(network, output, tile, deltas)
            if quantity == NetworkQuantity.JACOBIANS:
                target = address_of(out) + WORD * (start * last.units + output) * width
                turn(address_of(deltas), ROWS, width, rows, target, last.units * width)
                continue
            for column in range(width):
                summed = 0.0
                for derivative in window(deltas, column * ROWS, rows):
                    summed += abs(derivative)
                out[output * width + column] += summed


@kernel
def vary(network: PackedLayers, tiles: Floats, spans: Integers, choices: Floats, work: Floats, out: Floats) -> None:
    """Add the outputs to out (variants, outputs, rows of all tiles), with some inputs replaced in each variant.

    tiles: (tiles, inputs, ROWS). spans: (variants, 2), the first input that is replaced, and how many.
    choices: the values that replace them, for each variant in turn. work: TILES_TO_VARY tiles.
    The first layer's sums are linear in the inputs, so each variant only corrects them.
    """
    hidden = network.layers[1]
    last = network.layers[len(network.layers) - 1]
    tile_size = len(work) // TILES_TO_VARY
    input_size = tiles.shape[1] * ROWS
    tile = window(work, 0, tile_size)
    sums = window(tile, hidden.first_unit * ROWS, hidden.units * ROWS)
    unvaried_sums = window(work, tile_size, len(sums))
    replaced_sums = window(work, 2 * tile_size, len(sums))
    for index in range(len(tiles)):
        inputs = window(tiles, index * input_size, input_size)
        for place in range(input_size):
            tile[place] = inputs[place]
        weigh_inputs(network, 1, tile)
        for place in range(len(sums)):
            unvaried_sums[place] = sums[place]

        first_choice = 0
        for variant in range(len(spans)):
            first = spans[variant, 0]
            count = spans[variant, 1]
            weights = window(network.parameters, hidden.weights + first * hidden.pitch, count * hidden.pitch)
            if variant == 0 or first != spans[variant - 1, 0] or count != spans[variant - 1, 1]:
                multiply(weights, 1, hidden.pitch, window(tile, first * ROWS, count * ROWS), ROWS, replaced_sums, False)
            for unit in range(hidden.units):
                added = 0.0
                for column in range(count):
                    added += weights[column * hidden.pitch + unit] * choices[first_choice + column]
                for place in range(unit * ROWS, (unit + 1) * ROWS, LANES):
                    store(sums, place, load(unvaried_sums, place) - load(replaced_sums, place) + added)
            activate(sums, network.gain)
            forward(network, 2, tile)
            for output in range(last.units):
                target = window(out, (variant * last.units + output) * out.shape[2] + index * ROWS, ROWS)
                for row in range(0, ROWS, LANES):
                    store(target, row, load(target, row) + load(tile, (last.first_unit + output) * ROWS + row))
            first_choice += count

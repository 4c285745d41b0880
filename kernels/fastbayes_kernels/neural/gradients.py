"""The exact gradient of a network's loss under both relation-enhancing constraints.

    loss = sum over rows of weight ((output - target)^2 / 2 + on_derivatives (J - line)^2)  +  sum of on_weights |w|

Each line is the weighted least-squares fit of a derivative J against its own input. It minimises its term, so it
counts as a constant in the gradient. That term's gradient comes from running `differentiate` backwards.

An adjoint is the loss's derivative by some quantity. Those of the units are laid out like a tile.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..arrays import WORD, Floats
from ..compiling import kernel, subroutine
from ..simd.memory import address_of, window
from ..simd.products import multiply, turn
from ..simd.vectors import LANES, load, splat, store, total
from .layers import ROWS, PackedLayers, differentiate, forward

_FEW_UNITS = 2  # for so few, dot products need less work than a transpose and a product of whole vectors
_LEAST_SPREAD = 1e-12  # as a share of an input's sum of squares. With less it is constant, and its line is level


class _LineSum(IntEnum):
    """Where each vector of sums lies, among those that fit a derivative J against its input x."""

    WEIGHT = 0
    X = LANES
    XX = 2 * LANES
    J = 3 * LANES
    XJ = 4 * LANES


class _Line(IntEnum):
    """A fitted line takes the place of its sums."""

    INTERCEPT = 0
    SLOPE = 1


_LINE_SIZE = len(_LineSum) * LANES


class TiledRows(NamedTuple):
    """Training rows. Each step takes the next batch of tiles, and the first again after the last.

    Every batch must have some weight.
    """

    inputs: Floats  # (tiles, inputs, ROWS)
    targets: Floats  # (tiles, outputs + 1, ROWS). The last of each tile holds the rows' weights, with 0 for padding
    batch_tiles: int


def work_size(network: PackedLayers, batch_tiles: int, constrained: int) -> int:
    """How many floats of scratch `loss_gradient` needs."""
    tile_size = ROWS * int(network.layers["units"].sum())
    passes = tile_size * batch_tiles * (1 + constrained)
    adjoints = 2 * tile_size
    lines = _LINE_SIZE * constrained * int(network.layers["units"][0])
    transposed = ROWS * int(network.layers["pitch"].max())
    return passes + adjoints + lines + transposed


@subroutine
def _add_line_sums(tile: Floats, deltas: Floats, row_weights: Floats, lines: Floats) -> None:
    """Add a tile's rows to the sums in lines (inputs, _LINE_SIZE). row_weights: (ROWS,)."""
    for column in range(len(lines) // _LINE_SIZE):
        sums = window(lines, _LINE_SIZE * column, _LINE_SIZE)
        sum_weight = load(sums, _LineSum.WEIGHT.value)
        sum_x = load(sums, _LineSum.X.value)
        sum_xx = load(sums, _LineSum.XX.value)
        sum_j = load(sums, _LineSum.J.value)
        sum_xj = load(sums, _LineSum.XJ.value)
        for row in range(0, ROWS, LANES):
            weight = load(row_weights, row)
            derivative = load(deltas, column * ROWS + row)
            x = load(tile, column * ROWS + row)
            weighted_x = x * weight
            sum_weight += weight
            sum_x += weighted_x
            sum_xx += weighted_x * x
            sum_j += weight * derivative
            sum_xj += weighted_x * derivative
        store(sums, _LineSum.WEIGHT.value, sum_weight)
        store(sums, _LineSum.X.value, sum_x)
        store(sums, _LineSum.XX.value, sum_xx)
        store(sums, _LineSum.J.value, sum_j)
        store(sums, _LineSum.XJ.value, sum_xj)


@subroutine
def _fit_lines(lines: Floats) -> None:
    """Replace the sums in lines (lines, _LINE_SIZE) by each one's intercept and slope."""
    for start in range(0, len(lines), _LINE_SIZE):
        line = window(lines, start, _LINE_SIZE)
        weight = total(load(line, _LineSum.WEIGHT.value))
        squares = total(load(line, _LineSum.XX.value))
        mean_x = total(load(line, _LineSum.X.value)) / weight
        mean_j = total(load(line, _LineSum.J.value)) / weight
        spread = squares - weight * mean_x * mean_x
        slope = 0.0
        if spread > _LEAST_SPREAD * squares:
            slope = (total(load(line, _LineSum.XJ.value)) - weight * mean_x * mean_j) / spread
        line[_Line.SLOPE] = slope
        line[_Line.INTERCEPT] = mean_j - slope * mean_x


@subroutine
def _penalise_residuals(
    tile: Floats, deltas: Floats, row_weights: Floats, lines: Floats, penalty: float, adjoints: Floats
) -> float:
    """A tile's loss for the distances of one output's derivatives from their lines. Writes their adjoints."""
    loss = splat(0.0)
    for column in range(len(lines) // _LINE_SIZE):
        line = window(lines, _LINE_SIZE * column, _LINE_SIZE)
        for row in range(0, ROWS, LANES):
            place = column * ROWS + row
            residual = load(deltas, place) - load(tile, place) * line[_Line.SLOPE] - line[_Line.INTERCEPT]
            weighted = residual * load(row_weights, row)
            loss += weighted * residual * penalty
            store(adjoints, place, weighted * (2 * penalty))
    return total(loss)


@subroutine
def _penalise_errors(outputs: Floats, targets: Floats, row_weights: Floats, adjoints: Floats) -> float:
    """A tile's loss for the errors of its outputs (outputs, ROWS). Writes their adjoints, in the same shape."""
    loss = splat(0.0)
    for place in range(0, len(outputs), LANES):
        error = load(outputs, place) - load(targets, place)
        weight = load(row_weights, place % ROWS)
        loss += error * error * weight * 0.5
        store(adjoints, place, error * weight)
    return total(loss)


@subroutine
def _add_outer(
    network: PackedLayers, depth: int, left: Floats, right: Floats, first: int, transposed: Floats, gradient: Floats
) -> None:
    """Add left (earlier units, ROWS) times right (units from `first` on, ROWS) transposed to a layer's gradient."""
    layer = network.layers[depth]
    earlier_units = len(left) // ROWS
    units = len(right) // ROWS
    target = window(gradient, layer.weights, earlier_units * layer.pitch)
    if units > _FEW_UNITS:
        if units < layer.pitch:
            for place in range(0, ROWS * layer.pitch, LANES):
                store(transposed, place, 0.0)
        turn(address_of(right), ROWS, units, ROWS, address_of(transposed) + WORD * first, layer.pitch)
        multiply(left, ROWS, 1, window(transposed, 0, ROWS * layer.pitch), layer.pitch, target, True)
        return
    for unit in range(units):
        for earlier in range(earlier_units):
            summed = splat(0.0)
            for row in range(0, ROWS, LANES):
                summed += load(left, earlier * ROWS + row) * load(right, unit * ROWS + row)
            target[np.uint64(earlier * layer.pitch + first + unit)] += total(summed)


@subroutine
def _propagate_residuals(
    network: PackedLayers,
    output: int,
    tile: Floats,
    deltas: Floats,
    adjoints: Floats,
    sum_adjoints: Floats,
    transposed: Floats,
    gradient: Floats,
) -> None:
    """Run `differentiate` backwards, from the adjoints of one output's derivatives by the inputs.

    It adds to the gradient, and to `sum_adjoints`, which are those of each unit's sum.
    """
    for depth in range(1, len(network.layers)):
        before = network.layers[depth - 1]
        layer = network.layers[depth]
        is_last = depth == len(network.layers) - 1
        first = output if is_last else 0
        size = ROWS if is_last else layer.units * ROWS
        start = (layer.first_unit + first) * ROWS
        earlier = window(adjoints, before.first_unit * ROWS, before.units * ROWS)
        _add_outer(network, depth, earlier, window(deltas, start, size), first, transposed, gradient)
        weights = window(network.parameters, layer.weights + first, before.units * layer.pitch)
        multiply(weights, 1, layer.pitch, earlier, ROWS, window(adjoints, start, size), False)
        for place in range(start, start + size, LANES):
            value = load(tile, place)
            adjoint = load(adjoints, place) * network.gain
            through_slope = adjoint * load(deltas, place) * (splat(1.0) - value - value)
            store(sum_adjoints, place, load(sum_adjoints, place) + through_slope)
            store(adjoints, place, adjoint * value * (splat(1.0) - value))


@subroutine
def _back_propagate(
    network: PackedLayers, tile: Floats, adjoints: Floats, sum_adjoints: Floats, transposed: Floats, gradient: Floats
) -> None:
    """Run `forward` backwards, from the adjoints of the outputs and those in `sum_adjoints`. Adds to the gradient."""
    for depth in range(len(network.layers) - 1, 0, -1):
        before = network.layers[depth - 1]
        layer = network.layers[depth]
        for unit in range(layer.units):
            by_bias = splat(0.0)
            start = (layer.first_unit + unit) * ROWS
            for place in range(start, start + ROWS, LANES):
                value = load(tile, place)
                through_output = load(adjoints, place) * value * (splat(1.0) - value) * network.gain
                adjoint = load(sum_adjoints, place) + through_output
                store(sum_adjoints, place, adjoint)
                by_bias += adjoint
            gradient[layer.weights + before.units * layer.pitch + unit] += total(by_bias)
        by_sums = window(sum_adjoints, layer.first_unit * ROWS, layer.units * ROWS)
        inputs = window(tile, before.first_unit * ROWS, before.units * ROWS)
        _add_outer(network, depth, inputs, by_sums, 0, transposed, gradient)
        if depth > 1:
            weights = window(network.parameters, layer.weights, before.units * layer.pitch)
            earlier = window(adjoints, before.first_unit * ROWS, before.units * ROWS)
            multiply(weights, layer.pitch, 1, by_sums, ROWS, earlier, False)


@kernel
def loss_gradient(
    network: PackedLayers,
    rows: TiledRows,
    step: int,
    constrained: int,
    on_weights: Floats,
    on_derivatives: float,
    work: Floats,
    gradient: Floats,
) -> float:
    """The loss on the batch of this step. Its gradient is written to `gradient`, laid out like the parameters.

    constrained: how many outputs have their derivatives penalised at a step. They take turns, and stand for all.
    on_weights: the penalty on each parameter. work: scratch, of `work_size`.
    """
    last = network.layers[len(network.layers) - 1]
    first_tile = step % (len(rows.inputs) // rows.batch_tiles) * rows.batch_tiles
    first_output = step * constrained % last.units
    penalty = on_derivatives * last.units / max(constrained, 1)

    input_size = network.layers[0].units * ROWS
    output_size = last.units * ROWS
    target_size = output_size + ROWS
    tile_size = last.first_unit * ROWS + output_size
    stride = tile_size * (1 + constrained)  # each tile is followed by its deltas for each constrained output
    lines_size = _LINE_SIZE * network.layers[0].units  # for one output
    used = rows.batch_tiles * stride
    adjoints = window(work, used, tile_size)
    sum_adjoints = window(work, used + tile_size, tile_size)
    lines = window(work, used + 2 * tile_size, constrained * lines_size)
    used += 2 * tile_size + len(lines)
    transposed = window(work, used, len(work) - used)
    for place in range(0, len(lines), LANES):
        store(lines, place, 0.0)
    for place in range(0, len(gradient), LANES):
        store(gradient, place, 0.0)

    # The lines depend on the whole batch, so every tile goes forward before any goes back.
    for index in range(rows.batch_tiles):
        tile = window(work, index * stride, tile_size)
        inputs = window(rows.inputs, (first_tile + index) * input_size, input_size)
        row_weights = window(rows.targets, (first_tile + index) * target_size + output_size, ROWS)
        for place in range(0, input_size, LANES):
            store(tile, place, load(inputs, place))
        forward(network, 1, tile)
        for rank in range(constrained):
            deltas = window(work, index * stride + (1 + rank) * tile_size, tile_size)
            differentiate(network, (first_output + rank) % last.units, tile, deltas)
            _add_line_sums(tile, deltas, row_weights, window(lines, rank * lines_size, lines_size))
    _fit_lines(lines)

    loss = 0.0
    for index in range(rows.batch_tiles):
        tile = window(work, index * stride, tile_size)
        targets = window(rows.targets, (first_tile + index) * target_size, target_size)
        row_weights = window(targets, output_size, ROWS)
        for place in range(input_size, tile_size, LANES):
            store(sum_adjoints, place, 0.0)
        for rank in range(constrained):
            output = (first_output + rank) % last.units
            deltas = window(work, index * stride + (1 + rank) * tile_size, tile_size)
            output_lines = window(lines, rank * lines_size, lines_size)
            loss += _penalise_residuals(tile, deltas, row_weights, output_lines, penalty, adjoints)
            _propagate_residuals(network, output, tile, deltas, adjoints, sum_adjoints, transposed, gradient)
        outputs = window(tile, last.first_unit * ROWS, output_size)
        output_adjoints = window(adjoints, last.first_unit * ROWS, output_size)
        loss += _penalise_errors(outputs, targets, row_weights, output_adjoints)
        _back_propagate(network, tile, adjoints, sum_adjoints, transposed, gradient)

    for place in range(len(gradient)):
        weight = network.parameters[place]
        sign = np.float64(weight > 0) - np.float64(weight < 0)
        loss += on_weights[place] * abs(weight)
        gradient[place] += on_weights[place] * sign
    return loss

"""The exact gradient of a network's loss under both relation-enhancing constraints, and Adam.

    loss = sum of weight (output - target)^2 / 2  +  sum of on_weights |w|  +  on_derivatives sum (J - line)^2

Each line is the least-squares fit of a derivative against its own input. It minimises its term, so it counts as a
constant in the gradient. That term's gradient comes from running `differentiate` backwards.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..compiling import kernel, subroutine
from ..simd.memory import address_of, window
from ..simd.products import multiply, turn
from ..simd.vectors import LANES, load, splat, store, total
from .jacobians import ROWS, Net, differentiate, forward

_COUNT, _X, _XX, _J, _XJ = range(5)


class Examples(NamedTuple):
    inputs: Floats  # (tiles, inputs, ROWS)
    targets: Floats  # (tiles, outputs + 2, ROWS): then each row's weight, and 1 unless it is padding


def work_size(net: Net, tiles: int, constrained: int) -> int:
    """`constrained`: how many outputs' derivatives are constrained at once."""
    units, inputs = int(net.layers["units"].sum()), int(net.layers["units"][0])
    return (
        ROWS * (units * (tiles * (1 + constrained) + 2) + int(net.layers["pitch"].max()))
        + 5 * LANES * constrained * inputs
    )


@subroutine
def _add_outer(net: Net, depth: int, left: Floats, right: Floats, first: int, turned: Floats, gradient: Floats) -> None:
    """Add left (earlier units, ROWS) times right (units from `first` on, ROWS) transposed to a layer's gradient."""
    layer, count, units = net.layers[depth], len(left) // ROWS, len(right) // ROWS
    into = window(gradient, layer.weights, count * layer.pitch)
    if units > 2:
        for place in range(0, ROWS * layer.pitch * (units < layer.pitch), LANES):
            store(turned, place, 0.0)
        turn(address_of(right), ROWS, units, ROWS, address_of(turned) + 8 * first, layer.pitch)
        multiply(left, ROWS, 1, window(turned, 0, ROWS * layer.pitch), layer.pitch, into, True)
        return
    for unit in range(units):
        for earlier in range(count):
            summed = splat(0.0)
            for row in range(0, ROWS, LANES):
                summed += load(left, earlier * ROWS + row) * load(right, unit * ROWS + row)
            into[np.uint64(earlier * layer.pitch + first + unit)] += total(summed)


@subroutine
def _pull_back_derivatives(
    net: Net,
    output: int,
    tile: Floats,
    deltas: Floats,
    pulls: Floats,
    by_sums: Floats,
    turned: Floats,
    gradient: Floats,
) -> None:
    """`pulls` begins with the loss's derivative by J. Its derivative by each unit's sum is added to `by_sums`."""
    for depth in range(1, len(net.layers)):
        before, layer, last = net.layers[depth - 1], net.layers[depth], depth == len(net.layers) - 1
        first, size = output * last, ROWS if last else layer.units * ROWS
        start, earlier = (layer.first_unit + first) * ROWS, window(pulls, before.first_unit * ROWS, before.units * ROWS)
        _add_outer(net, depth, earlier, window(deltas, start, size), first, turned, gradient)
        weights = window(net.parameters, layer.weights + first, before.units * layer.pitch)
        multiply(weights, 1, layer.pitch, earlier, ROWS, window(pulls, start, size), False)
        for place in range(start, start + size, LANES):
            value, pull = load(tile, place), load(pulls, place) * net.gain
            store(by_sums, place, load(by_sums, place) + pull * load(deltas, place) * (splat(1.0) - value - value))
            store(pulls, place, pull * value * (splat(1.0) - value))


@kernel
def loss_gradient(
    net: Net,
    examples: Examples,
    first_tile: int,
    tiles: int,
    first_output: int,
    constrained: int,
    on_weights: Floats,
    on_derivatives: float,
    work: Floats,
    gradient: Floats,
) -> float:
    """The loss on some tiles. The derivatives of `constrained` outputs, from `first_output` round, stand for all."""
    inputs, last = net.layers[0].units, net.layers[len(net.layers) - 1]
    size, stride = (last.first_unit + last.units) * ROWS, (last.first_unit + last.units) * ROWS * (1 + constrained)
    pulls, by_sums = window(work, tiles * stride, size), window(work, tiles * stride + size, size)
    sums = window(work, tiles * stride + 2 * size, 5 * LANES * constrained * inputs)
    turned = window(work, tiles * stride + 2 * size + len(sums), len(work) - tiles * stride - 2 * size - len(sums))
    scale, loss = on_derivatives * last.units / max(constrained, 1), splat(0.0)
    for place in range(0, len(sums), LANES):
        store(sums, place, 0.0)
    for place in range(0, len(gradient), LANES):
        store(gradient, place, 0.0)
    for index in range(tiles):
        tile, given = (
            window(work, index * stride, size),
            window(examples.inputs, (first_tile + index) * inputs * ROWS, inputs * ROWS),
        )
        present = window(examples.targets, ((first_tile + index + 1) * (last.units + 2) - 1) * ROWS, ROWS)
        for place in range(0, len(given), LANES):
            store(tile, place, load(given, place))
        forward(net, 1, tile)
        for which in range(constrained):
            deltas = window(work, index * stride + (1 + which) * size, size)
            differentiate(net, (first_output + which) % last.units, tile, deltas)
            for column in range(inputs):
                own = window(sums, 5 * LANES * (which * inputs + column), 5 * LANES)
                n, x, xx, j, xj = (
                    load(own, 0),
                    load(own, LANES),
                    load(own, 2 * LANES),
                    load(own, 3 * LANES),
                    load(own, 4 * LANES),
                )
                for row in range(0, ROWS, LANES):
                    there, derivative = load(present, row), load(deltas, column * ROWS + row)
                    value = load(tile, column * ROWS + row) * there
                    n, x, xx, j, xj = (
                        n + there,
                        x + value,
                        xx + value * value,
                        j + there * derivative,
                        xj + value * derivative,
                    )
                store(own, _COUNT * LANES, n)
                store(own, _X * LANES, x)
                store(own, _XX * LANES, xx)
                store(own, _J * LANES, j)
                store(own, _XJ * LANES, xj)
    for line in range(constrained * inputs):  # its intercept and slope replace its first sums
        own = window(sums, 5 * LANES * line, 5 * LANES)
        count, squares = max(total(load(own, _COUNT * LANES)), 1.0), total(load(own, _XX * LANES))
        mean, level = total(load(own, _X * LANES)) / count, total(load(own, _J * LANES)) / count
        spread = squares - count * mean * mean
        own[1] = (total(load(own, _XJ * LANES)) - count * mean * level) / spread if spread > 1e-12 * squares else 0.0
        own[0] = level - own[1] * mean
    for index in range(tiles):
        tile = window(work, index * stride, size)
        targets = window(examples.targets, (first_tile + index) * (last.units + 2) * ROWS, (last.units + 2) * ROWS)
        for place in range(inputs * ROWS, size, LANES):
            store(by_sums, place, 0.0)
        for which in range(constrained):
            deltas = window(work, index * stride + (1 + which) * size, size)
            for column in range(inputs):
                own = window(sums, 5 * LANES * (which * inputs + column), 2)
                for row in range(0, ROWS, LANES):
                    place, there = column * ROWS + row, load(targets, (last.units + 1) * ROWS + row)
                    residual = (load(deltas, place) - load(tile, place) * own[1] - own[0]) * there
                    loss += residual * residual * scale
                    store(pulls, place, residual * (2 * scale))
            _pull_back_derivatives(
                net, (first_output + which) % last.units, tile, deltas, pulls, by_sums, turned, gradient
            )
        for place in range(0, last.units * ROWS, LANES):
            error, weight = (
                load(tile, last.first_unit * ROWS + place) - load(targets, place),
                load(targets, last.units * ROWS + place % ROWS),
            )
            loss += error * error * weight * 0.5
            store(pulls, last.first_unit * ROWS + place, error * weight)
        for depth in range(len(net.layers) - 1, 0, -1):
            before, layer = net.layers[depth - 1], net.layers[depth]
            for unit in range(layer.units):
                bias = splat(0.0)
                for place in range((layer.first_unit + unit) * ROWS, (layer.first_unit + unit + 1) * ROWS, LANES):
                    value = load(tile, place)
                    pull = load(by_sums, place) + load(pulls, place) * value * (splat(1.0) - value) * net.gain
                    store(by_sums, place, pull)
                    bias += pull
                gradient[layer.weights + before.units * layer.pitch + unit] += total(bias)
            own, earlier = window(by_sums, layer.first_unit * ROWS, layer.units * ROWS), before.first_unit * ROWS
            _add_outer(net, depth, window(tile, earlier, before.units * ROWS), own, 0, turned, gradient)
            if depth > 1:
                weights = window(net.parameters, layer.weights, before.units * layer.pitch)
                multiply(weights, layer.pitch, 1, own, ROWS, window(pulls, earlier, before.units * ROWS), False)
    magnitude = 0.0
    for place in range(len(gradient)):
        weight = net.parameters[place]
        magnitude += on_weights[place] * abs(weight)
        gradient[place] += on_weights[place] * (np.float64(weight > 0) - np.float64(weight < 0))
    return total(loss) + magnitude


@kernel
def descend(
    net: Net,
    examples: Examples,
    batch: int,
    constrained: int,
    on_weights: Floats,
    on_derivatives: float,
    rate: float,
    first: int,
    last: int,
    work: Floats,
    moments: Floats,
) -> float:
    """Adam's steps from `first` up to `last`, on `batch` tiles in turn. Returns their mean loss.

    moments: (3, parameters), of which the first is scratch for the gradient.
    """
    size, outputs, loss = len(net.parameters), examples.targets.shape[1] - 2, 0.0
    gradient, mean, square = window(moments, 0, size), window(moments, size, size), window(moments, 2 * size, size)
    for step in range(first, last):
        tile, output = step % (len(examples.inputs) // batch) * batch, step * constrained % outputs
        loss += loss_gradient(
            net, examples, tile, batch, output, constrained, on_weights, on_derivatives, work, gradient
        )
        pace, unbias = rate / (1 - 0.9 ** (step + 1.0)), 1 / (1 - 0.999 ** (step + 1.0))
        for place in range(size):
            mean[place] = 0.9 * mean[place] + 0.1 * gradient[place]
            square[place] = 0.999 * square[place] + 0.001 * gradient[place] * gradient[place]
            net.parameters[place] -= pace * mean[place] / (math.sqrt(square[place] * unbias) + 1e-8)
    return loss / (last - first)

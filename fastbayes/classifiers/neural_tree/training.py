"""Train networks under the two constraints, until the order of the attributes' strengths is stable."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, repeat
from operator import methodcaller
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers, aligned_zeros
from fastbayes_kernels.neural.adam import AdamState, descend
from fastbayes_kernels.neural.gradients import TiledRows, work_size
from fastbayes_kernels.neural.layers import PackedLayers

from ...threads import ordered_map
from .coding import Coding
from .feed_forward import FeedForward
from .packing import layer_blocks, tile_rows
from .rows import WeightedRows
from .strengths import strengths_at

_STEPS_PER_CHECK = 50
_STABLE_CHECKS = 5
_LEVEL = 0.95  # errors that stay above this share of an earlier one have stopped falling
_LEARNED = 0.9  # of the error of a constant
_CHECKED_ROWS = 512
_MOST_ROWS_AT_ONCE = 2048  # a larger table trains on batches
_BATCH_ROWS = 512
_DRAWN_ROWS = 2**13  # for the batches between two checks
_MOST_CONSTRAINED = 4  # outputs at a step; more take turns
_INITIAL_SPREAD = 0.35  # of a unit's sum, for inputs of unit size
_MANY_ATTRIBUTES = 12
_STANDING_OUT = 3.5  # times the median strength
_HASTE = 3.5  # times the learning rate
_FOCUS_PER_ROW = 0.4
_FOCUS_RAMP_STEPS = 700


class Recipe(NamedTuple):
    """How to train."""

    networks: int
    hidden: tuple[int, ...]
    weight_penalty: float
    derivative_penalty: float
    learning_rate: float
    max_steps: int
    is_focused: bool  # whether weak attributes pay more for their weights


def train(
    coding: Coding, rows: WeightedRows, recipe: Recipe, generator: np.random.Generator
) -> tuple[list[FeedForward], int]:
    """The networks, and how many steps they took."""
    starts = coding.starts
    checked = rows.random_sample(_CHECKED_ROWS, generator)
    checked_inputs = coding.inputs(checked)
    checked_targets = coding.targets[checked[-1]]
    rounds = _rows_for_each_round(coding, rows, generator)
    tiled = next(rounds)

    sizes = [starts[-1], *recipe.hidden, coding.targets.shape[1]]
    centre = checked_inputs.mean(axis=0)
    networks = [_random_network(sizes, centre, generator) for _ in range(recipe.networks)]
    optimisers = [_Optimiser(network._packed, recipe, tiled.batch_tiles) for network in networks]

    focus = np.ones(starts[-1])
    rate = recipe.learning_rate
    orders = []
    errors = []
    step = 0
    while True:
        first_step = step
        step = min(step + _STEPS_PER_CHECK, recipe.max_steps)
        list(ordered_map(methodcaller("advance", tiled, first_step, step, focus, rate), optimisers))

        strengths = strengths_at(networks, checked_inputs, starts)
        orders.append(strengths.argsort().tolist())
        is_stable = orders[-_STABLE_CHECKS:] == [orders[-1]] * _STABLE_CHECKS
        if recipe.is_focused and rows.total_weight > _MOST_ROWS_AT_ONCE:
            errors.append(_relative_error(networks, checked_inputs, checked_targets))
            is_stable |= _has_levelled_off(errors)
        if is_stable or step == recipe.max_steps:
            return networks, step
        if recipe.is_focused:
            focus = _focus(strengths, starts, rows.total_weight, step)
            rate = recipe.learning_rate * (_HASTE if is_lost(strengths) else 1)
        tiled = next(rounds)


def _relative_error(networks: Sequence[FeedForward], inputs: Floats, targets: Floats) -> float:
    """Their mean squared error, as a share of that of a constant."""
    error = np.mean([(network.predict(inputs) - targets) ** 2 for network in networks])
    return float(error / (targets.var(axis=0).mean() or 1))


def _has_levelled_off(errors: list[float]) -> bool:
    """In a large table, weak attributes trade places for ever, long after the networks have stopped gaining.

    Networks that have learned nothing go on, since a concept such as parity is found all at once.
    """
    if len(errors) <= _STABLE_CHECKS:
        return False
    earlier = min(errors[:-_STABLE_CHECKS])
    lately = min(errors[-_STABLE_CHECKS:])
    return _LEVEL * earlier < lately < _LEARNED


def _rows_for_each_round(coding: Coding, rows: WeightedRows, generator: np.random.Generator) -> Iterator[TiledRows]:
    """A round is the steps between two checks."""
    if rows.total_weight <= _MOST_ROWS_AT_ONCE:
        yield from repeat(tile_rows(coding.inputs(rows.codes), coding.targets[rows.codes[-1]], rows.weights))
    while True:
        codes = rows.draw(_DRAWN_ROWS, generator)
        yield tile_rows(coding.inputs(codes), coding.targets[codes[-1]], None, _BATCH_ROWS)


def _random_network(sizes: list[int], centre: Floats, generator: np.random.Generator) -> FeedForward:
    """Each unit starts at its steepest, for inputs at `centre` and earlier units at one half."""
    weights = []
    for inputs, units in pairwise(sizes):
        weights.append(generator.normal(0, _INITIAL_SPREAD / np.sqrt(inputs), (inputs, units)))
    later_biases = [-matrix.sum(axis=0) / 2 for matrix in weights[1:]]
    return FeedForward(weights, [-centre @ weights[0], *later_biases])


def _focus(strengths: Floats, starts: Integers, total_weight: float, step: int) -> Floats:
    """A factor on the penalty of each input's weights. It grows for weak attributes, so noise is not memorised."""
    weakness = 1 - strengths / (strengths.max() or 1)
    ramp = min(1, step / _FOCUS_RAMP_STEPS)
    greatest = _FOCUS_PER_ROW * min(total_weight, _BATCH_ROWS) * ramp
    return 1 + greatest * np.sqrt(weakness.repeat(np.diff(starts)))


def is_lost(strengths: Floats) -> bool:
    """Whether none of many attributes stands out. The networks are then learning rows by heart.

    Longer steps shake them out of that, and into a concept such as the parity of four bits.
    """
    return len(strengths) >= _MANY_ATTRIBUTES and bool(strengths.max() < _STANDING_OUT * np.median(strengths))


def weight_penalties(network: PackedLayers, penalty: float, focus: Floats) -> Floats:
    """One for each parameter. Biases have none, and `focus` multiplies those on each input's weights."""
    penalties = np.zeros(len(network.parameters))
    blocks = layer_blocks(network, penalties)
    for block in blocks:
        block[:-1] = penalty
    blocks[0][:-1] *= focus[:, None]
    return penalties


class _Optimiser:
    """Changes one network's parameters in place."""

    def __init__(self, network: PackedLayers, recipe: Recipe, batch_tiles: int) -> None:
        self.network = network
        self.recipe = recipe
        outputs = int(network.layers["units"][-1])
        self.constrained = min(outputs, _MOST_CONSTRAINED) if recipe.derivative_penalty else 0
        self.work = aligned_zeros(1, work_size(network, batch_tiles, self.constrained))[0]
        gradient, mean, square = np.zeros((3, len(network.parameters)))
        self.adam = AdamState(recipe.learning_rate, gradient, mean, square)

    def advance(self, rows: TiledRows, first_step: int, end_step: int, focus: Floats, rate: float) -> None:
        self.adam = self.adam._replace(rate=rate)
        on_weights = weight_penalties(self.network, self.recipe.weight_penalty, focus)
        on_derivatives = self.recipe.derivative_penalty
        descend(
            self.network, rows, self.constrained, on_weights, on_derivatives, self.work, self.adam, first_step, end_step
        )

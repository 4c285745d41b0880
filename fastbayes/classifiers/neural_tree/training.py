"""Train networks under the two constraints, until the order of the attributes' strengths is stable."""

from itertools import pairwise
from operator import methodcaller
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers, aligned_zeros
from fastbayes_kernels.neural.gradients import Examples, descend, work_size
from fastbayes_kernels.neural.jacobians import ROWS

from ...threads import ordered_map
from .coding import Coding, as_tiles
from .feed_forward import FeedForward

_STEPS_PER_CHECK, _STABLE_CHECKS = 50, 5
_WHOLE_ROWS, _BATCH_ROWS, _DRAWN_ROWS = 2048, 512, 2**13  # a larger table trains on batches, drawn anew at each check
_CHECKED_ROWS = 512
_MOST_CONSTRAINED = 4  # outputs at a step; more take turns
_FOCUS, _RAMP_STEPS = 0.4, 700


class Recipe(NamedTuple):
    hidden: tuple[int, ...]
    on_weights: float
    on_derivatives: float
    rate: float
    max_steps: int
    focused: bool


def attribute_strengths(networks: list[FeedForward], inputs: Floats, starts: Integers) -> Floats:
    """The mean of |dO/dx|, summed over the outputs and over an attribute's inputs."""
    return np.add.reduceat(
        np.mean([network.strengths(inputs) for network in networks], axis=0).sum(axis=0), starts[:-1]
    )


def make_examples(inputs: Floats, targets: Floats, weights: Floats) -> Examples:
    return Examples(as_tiles(inputs), as_tiles(np.column_stack([targets, weights, np.ones(len(weights))])))


def weight_penalties(network: FeedForward, amount: float, focus: Floats) -> Floats:
    """One for each parameter. Biases have none."""
    blocks = network._blocks(penalties := np.zeros(len(network._net.parameters)))
    for block in blocks:
        block[:-1] = amount
    blocks[0][:-1] *= focus[:, None]
    return penalties


class _Trainee:
    def __init__(
        self, sizes: list[int], recipe: Recipe, centre: Floats, tiles: int, generator: np.random.Generator
    ) -> None:
        weights = [generator.normal(0, 0.35 / np.sqrt(inputs), (inputs, units)) for inputs, units in pairwise(sizes)]
        biases = [
            -centre @ weights[0],
            *(-own.sum(axis=0) / 2 for own in weights[1:]),
        ]  # each unit starts at its steepest
        self.network, self.recipe, self.tiles = FeedForward(weights, biases), recipe, tiles
        self.constrained = min(sizes[-1], _MOST_CONSTRAINED) * (recipe.on_derivatives > 0)
        self.work = aligned_zeros(1, work_size(self.network._net, tiles, self.constrained))[0]
        self.moments = np.zeros((3, len(self.network._net.parameters)))

    def advance(self, examples: Examples, first: int, last: int, focus: Floats) -> float:
        """`focus` multiplies the penalty on each input's weights."""
        penalties = weight_penalties(self.network, self.recipe.on_weights, focus)
        settings = self.tiles, self.constrained, penalties, self.recipe.on_derivatives, self.recipe.rate
        return descend(self.network._net, examples, *settings, first, last, self.work, self.moments)


def train(
    coding: Coding, codes: np.ndarray, weights: Floats, recipe: Recipe, count: int, generator: np.random.Generator
) -> tuple[list[FeedForward], int]:
    """The networks, and how many steps they took. The last row of codes is the class."""
    rows, starts = codes.shape[1], coding.starts

    def draw() -> Examples:
        chosen = generator.integers(rows, size=_DRAWN_ROWS) if rows > _WHOLE_ROWS else np.arange(rows)
        return make_examples(coding.inputs(own := codes[:, chosen]), coding.targets[own[-1]], weights[chosen])

    checked, examples = coding.inputs(codes[:, generator.permutation(rows)[:_CHECKED_ROWS]]), draw()
    sizes, tiles = (
        [starts[-1], *recipe.hidden, coding.targets.shape[1]],
        _BATCH_ROWS // ROWS if rows > _WHOLE_ROWS else len(examples.inputs),
    )
    trainees = [_Trainee(sizes, recipe, checked.mean(axis=0), tiles, generator) for _ in range(count)]
    networks, step = [trainee.network for trainee in trainees], 0
    orders: list[bytes] = []
    focus = np.ones(starts[-1])
    while step < recipe.max_steps and not (len(orders) >= _STABLE_CHECKS and len(set(orders[-_STABLE_CHECKS:])) == 1):
        examples, first, step = (
            draw() if step and rows > _WHOLE_ROWS else examples,
            step,
            min(step + _STEPS_PER_CHECK, recipe.max_steps),
        )
        list(ordered_map(methodcaller("advance", examples, first, step, focus), trainees))
        strengths = attribute_strengths(networks, checked, starts)
        orders.append(strengths.argsort().tobytes())
        if recipe.focused:  # weak attributes pay more and more for their weights, so noise is not learned by heart
            weakness = (1 - strengths / (strengths.max() or 1)).repeat(np.diff(starts))
            focus = 1 + _FOCUS * min(rows, _BATCH_ROWS) * min(1, step / _RAMP_STEPS) * np.sqrt(weakness)
    return networks, step

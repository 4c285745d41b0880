"""From joint log-likelihoods to probabilities and the best class."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..arrays import Codes, Floats
from ..columns.tiles import TILE
from ..compiling import subroutine
from ..simd.exponential import exp
from ..simd.memory import scratch, window
from ..simd.vectors import LANES, load, splat, store, where


class Form(IntEnum):
    """What is written for each class of a row."""

    PROBABILITIES = 0
    LOG_PROBABILITIES = 1
    BEST_ONLY = 2
    JOINT_LOGS = 3


class Output(NamedTuple):
    """Where the scores of a batch go."""

    form: int  # a Form's value. Numba takes ten times as long to recognise the member itself in an argument
    scores: Floats  # (classes, all rows); without rows for Form.BEST_ONLY
    best: Codes  # (all rows,); the number of classes for an impossible row
    start: int  # where the batch's first row goes


@subroutine
def _find_best(sums: Floats, width: int, rows: int, classes: int, tops: Floats, best: Codes) -> int:
    """Write each row's greatest sum and its class. Returns how many rows have none above minus infinity."""
    winners = scratch(TILE, np.uint32)
    for row in range(0, rows, LANES):
        top = splat(-np.inf)
        winner = splat(float(classes))
        for label in range(classes):
            joint = load(sums, label * width + row)
            is_better = joint > top
            top = where(is_better, joint, top)
            winner = where(is_better, label, winner)
        store(winners, row, winner)
        store(tops, row, top)
    impossible = 0
    for row in range(rows):
        best[row] = winners[row]
        impossible += winners[row] == classes
    return impossible


@subroutine
def normalise(sums: Floats, width: int, start: int, rows: int, output: Output) -> int:
    """Write a tile of joint log-likelihoods, sums (classes, width), as the batch's rows from `start` on.

    Ties go to the first class. An impossible row gets NaN. Returns how many rows are impossible.
    Each step is a loop over independent vectors, which hides the latency of `exp`.
    """
    classes, length = output.scores.shape
    first = output.start + start
    tops = scratch(TILE, np.float64)
    impossible = _find_best(sums, width, rows, classes, tops, window(output.best, first, rows))
    if output.form == Form.BEST_ONLY:
        return impossible
    if output.form == Form.JOINT_LOGS:
        for label in range(classes):
            source = window(sums, label * width, rows)
            target = window(output.scores, label * length + first, rows)
            for row in range(rows):
                target[row] = source[row]
        return impossible

    in_logs = output.form == Form.LOG_PROBABILITIES
    evidence = scratch(TILE, np.float64)
    for row in range(0, rows, LANES):
        store(evidence, row, 0.0)
    for label in range(classes):
        for row in range(0, rows, LANES):
            relative = load(sums, label * width + row) - load(tops, row)
            likelihood = exp(relative)
            store(evidence, row, load(evidence, row) + likelihood)
            store(sums, label * width + row, relative if in_logs else likelihood)

    if in_logs:
        for row in range(rows):
            evidence[row] = math.log(evidence[row])
    else:
        for row in range(0, rows, LANES):
            store(evidence, row, splat(1.0) / load(evidence, row))
    for label in range(classes):
        source = window(sums, label * width, rows)
        target = window(output.scores, label * length + first, rows)
        for row in range(rows):
            target[row] = source[row] - evidence[row] if in_logs else source[row] * evidence[row]
    return impossible

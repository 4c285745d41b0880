"""From joint log-likelihoods to probabilities and the best class."""

import math

import numpy as np

from ..arrays import Codes, Floats
from ..columns.tiles import TILE
from ..compiling import subroutine
from ..simd.exponential import exp
from ..simd.memory import scratch, window
from ..simd.vectors import LANES, load, splat, store, where

PROBABILITIES, LOG_PROBABILITIES, BEST_ONLY, JOINT = range(4)


@subroutine
def normalise(sums: Floats, width: int, output: int, start: int, rows: int, out: Floats, best: Codes) -> int:
    """Write a tile of joint log-likelihoods, (classes, width), to out (classes, all rows) and best.

    Ties go to the first class. An impossible row gets NaN, and the number of classes as its best.
    Returns how many rows are impossible. Each step is a loop over independent vectors,
    which hides the latency of `exp`.
    """
    classes = len(out)
    tops, evidence, winners = scratch(TILE, np.float64), scratch(TILE, np.float64), scratch(TILE, np.uint32)
    for row in range(0, rows, LANES):
        top, winner = splat(-np.inf), splat(float(classes))
        for label in range(classes):
            joint = load(sums, label * width + row)
            top, winner = where(joint > top, joint, top), where(joint > top, label, winner)
        store(winners, row, winner)
        store(tops, row, top)
        store(evidence, row, 0.0)
    impossible = 0
    for row in range(rows):
        window(best, start, rows)[row] = winners[row]
        impossible += winners[row] == classes
    for label in range(classes * (output == JOINT)):
        for row in range(rows):
            window(out, label * out.shape[1] + start, rows)[row] = window(sums, label * width, rows)[row]
    if output >= BEST_ONLY:
        return impossible
    for label in range(classes):
        for row in range(0, rows, LANES):
            relative = load(sums, label * width + row) - load(tops, row)
            likelihood = exp(relative)
            store(evidence, row, load(evidence, row) + likelihood)
            store(sums, label * width + row, likelihood if output == PROBABILITIES else relative)
    if output == PROBABILITIES:
        for row in range(0, rows, LANES):
            store(evidence, row, splat(1.0) / load(evidence, row))
    else:
        for row in range(rows):
            evidence[row] = math.log(evidence[row])
    for label in range(classes):
        source, target = window(sums, label * width, rows), window(out, label * out.shape[1] + start, rows)
        for row in range(rows):
            target[row] = source[row] * evidence[row] if output == PROBABILITIES else source[row] - evidence[row]
    return impossible

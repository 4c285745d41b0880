"""A bounded sample of a large table, on which terms are chosen. A rare class keeps more of its rows."""

import zlib

import numpy as np

from fastbayes_kernels.arrays import Floats

from ...randomness import generator_for
from .examples import CodedExamples

_ROWS_THAT_NEED_NO_SAMPLE = 200_000
_FEWEST_ROWS = 2**17
_MOST_ROWS = 2**19
_ROWS_FOR_EACH_SAMPLED = 32
_HASHED_ROWS = 1024
_MOST_ODDS = 2**23  # rows times planes
_MOST_CODES = 2**26  # rows times columns


def sample_size(rows: int, columns: int, planes: int) -> int:
    """How many rows are fitted in memory."""
    wanted = rows
    if rows > _ROWS_THAT_NEED_NO_SAMPLE:
        wanted = min(max(rows // _ROWS_FOR_EACH_SAMPLED, _FEWEST_ROWS), _MOST_ROWS)
    return min(wanted, _MOST_ODDS // planes, _MOST_CODES // max(1, columns))


def sampling_rates(class_weights: Floats, size: int) -> Floats:
    """The share of each class's weight to draw. Classes get equal parts of the sample, or all that they have."""
    quota = 0.0
    left = float(size)
    for taken, weight in enumerate(np.sort(class_weights).tolist()):
        quota = left / (len(class_weights) - taken)
        if weight >= quota:
            break
        left -= weight
    return np.minimum(1, quota / class_weights)


def draw(examples: CodedExamples, rates: Floats, seed: int) -> CodedExamples:
    """From one batch, as if each row were repeated by its weight."""
    # A batch does not know its place on a cluster, so what it holds sets it apart from the others.
    generator = generator_for(seed, zlib.crc32(examples.labels), zlib.crc32(examples.codes[:, :_HASHED_ROWS].copy()))
    expected = examples.weights * rates[examples.labels]
    rows = np.flatnonzero(generator.random(len(expected)) < expected)
    return examples.take(rows)._replace(weights=np.maximum(1, expected[rows]))

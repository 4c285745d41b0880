"""A regression's statistics as the content of a model file, and back."""

from collections import Counter
from typing import Any

import numpy as np

from ..base.model_files import require
from ..tables.states import States
from .statistics import Statistics, check_size, starts_of


def to_content(statistics: Statistics) -> dict[str, Any]:
    return vars(statistics) | {
        "dates": sorted(statistics.dates),
        "levels": {name: own.arrow for name, own in statistics.levels.items()},
    }


def from_content(content: dict[str, Any]) -> Statistics:
    levels, numbers = (
        {name: States.from_arrow(own) for name, own in content["levels"].items()},
        list(content["numbers"]),
    )
    inputs, size, count = tuple(map(str, content["inputs"])), len(numbers) + 2, starts_of(levels)[-1]
    check_size(len(numbers), levels)
    require(len({*numbers, *levels} & set(inputs)) == len(numbers) + len(levels), "the list of columns")
    require(
        isinstance(content["target"], str | None)
        and all(own.values == sorted(set(own.values)) for own in levels.values()),
        "a list of values",
    )
    arrays = [content[name].astype(float) for name in ("triangle", "sums", "pairs", "ranges")]
    for array, shape in zip(arrays, [(size, size), (count, size), (count, count), (size - 2, 2)]):
        require(
            array.shape == shape and (abs(array) < 1e150 if array is arrays[0] else np.isfinite(array)).all(),
            "an array",
        )
    require((arrays[1][:, 0] >= 0).all(), "a count")
    missing = Counter({str(name): int(own) for name, own in content["missing"].items()})
    described = inputs, content["target"], dict(content["left_out"]), numbers, frozenset(content["dates"]), levels
    return Statistics(
        *described,
        arrays[0],
        arrays[1],
        arrays[2],
        arrays[3],
        int(content["rows"]),
        int(content["incomplete"]),
        missing,
    )

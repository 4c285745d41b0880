"""A regression in a model file of format 1, as the present format has it."""

from itertools import accumulate, pairwise

import numpy as np
import pyarrow as pa

from ..base.model_files import Content
from ..base.summary_contents import summary_from_format_1

_TARGET = ""  # its name among the counts of missing values


def content_from_format_1(content: Content) -> Content:
    statistics = content["statistics"]
    spans = list(pairwise(accumulate(map(len, statistics["levels"].values()), initial=0)))
    quantile = None
    if content["quantile"] is not None:
        coefficients, variance = content["quantile"]
        first_level_term = 1 + len(statistics["numbers"])
        coefficients = np.insert(coefficients, [first_level_term + end for _, end in spans], 0.0)
        quantile = coefficients, variance, np.zeros(len(coefficients))  # means fill no gap in such a model
    return {
        "options": content["options"] | {"missing": "drop", "log_target": False},
        "summary": _summary_of(statistics, spans),
        "sums": _sums_of(statistics, spans),
        "costly": [],
        "missing_targets": statistics["missing"].get(_TARGET, 0),
        "quantile": quantile,
        "robust": None,
    }


def _sums_of(statistics: Content, spans: list[tuple[int, int]]) -> Content:
    """Each categorical column gains a last level for its gaps, which no row has."""
    ends = np.array([end for _, end in spans], int)
    level_sums = np.insert(statistics["sums"], ends, 0.0, axis=0)
    cross_tables = []
    for column, (start, end) in enumerate(spans):
        table = np.insert(statistics["pairs"][start:end, end:], ends[column + 1 :] - end, 0.0, axis=1)
        cross_tables.append(np.pad(table, [(0, 1), (0, 0)]))
    return {
        "numbers": statistics["numbers"],
        "fills": {},
        "levels": statistics["levels"],
        "triangle": statistics["triangle"],
        "level_sums": level_sums,
        "cross_tables": cross_tables,
        "offsets": np.zeros(len(level_sums)),
        "rows": statistics["rows"],
    }


def _summary_of(statistics: Content, spans: list[tuple[int, int]]) -> Content:
    categories = {
        name: {"values": values, "counts": statistics["sums"][start:end, :1]}
        for (name, values), (start, end) in zip(statistics["levels"].items(), spans)
    }
    left_out = {name: reason for name, reason in statistics["left_out"].items() if name in statistics["inputs"]}
    identifiers = [name for name, reason in left_out.items() if reason == "identifier"]
    categories |= {name: {"values": pa.nulls(0)} for name in identifiers}
    with np.errstate(over="ignore"):  # a damaged file is refused later
        weight = statistics["triangle"][0, :1] ** 2
    return summary_from_format_1(
        {
            "inputs": statistics["inputs"],
            "ignored": [name for name, reason in left_out.items() if reason == "ignored"],
            "target": statistics["target"],
            "classes": None,
            "class_weights": weight,
            "categories": categories,
            "ranges": dict(zip(statistics["numbers"], statistics["ranges"].tolist(), strict=True)),
            "dates": statistics["dates"],
            "rows": statistics["rows"] + statistics["incomplete"],
            "unlabelled": 0,
            "missing": {name: count for name, count in statistics["missing"].items() if name != _TARGET},
        }
    )

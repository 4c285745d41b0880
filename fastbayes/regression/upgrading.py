"""A regression in a model file of format 1, as the present format has it."""

from itertools import pairwise

import numpy as np
import pyarrow as pa

from ..base.model_files import Content
from ..base.summary_contents import summary_from_format_1
from .sums import first_levels_of

_TARGET = ""  # its name among the counts of missing values


def content_from_format_1(content: Content) -> Content:
    statistics = content["statistics"]
    spans = list(pairwise(first_levels_of(statistics["levels"].values())))
    sums = {
        "gaps": [],
        "numbers": statistics["numbers"],
        "levels": statistics["levels"],
        "triangle": statistics["triangle"],
        "level_sums": statistics["sums"],
        "cross_tables": [statistics["pairs"][start:end, end:] for start, end in spans],
        "rows": statistics["rows"],
    }
    return {
        "options": content["options"],
        "summary": _summary_of(statistics, spans),
        "sums": [sums],
        "costly": [],
        "missing_targets": statistics["missing"].get(_TARGET, 0),
        "quantile": content["quantile"],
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

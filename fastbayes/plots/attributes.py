"""Each attribute's distribution in each class of a naive Bayes model."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fastbayes_kernels.arrays import Floats

from ..atomic_write import PathLike
from ..classifiers.naive_bayes.attributes import Attribute
from ..tables.states import Bins, write_number
from .figures import drawing, short

_MOST_PANELS, _MOST_CLASSES, _MOST_VALUES = 24, 10, 12


def draw_attributes(
    attributes: Mapping[str, Attribute], classes: Sequence[Any], prior: Floats, path: PathLike | None
) -> Any:
    """The first columns, for the commonest classes."""
    names, shown = list(attributes)[:_MOST_PANELS], np.sort(np.argsort(-prior, kind="stable")[:_MOST_CLASSES])
    columns = min(3, max(1, len(names)))
    rows = max(1, -(-len(names) // columns))
    with drawing(path, figsize=(4.2 * columns, 0.5 + 2.6 * rows), layout="constrained") as figure:
        for place, name in enumerate(names, 1):
            axes, own = figure.add_subplot(rows, columns, place, title=short(name, 36)), attributes[name]
            handles = (_draw_curves if own.kind in ("gaussian", "kde") else _draw_bars)(axes, own, shown)
            axes.spines[["top", "right"]].set_visible(False)
            if place == 1:
                figure.legend(
                    handles,
                    [short(classes[at], 20).replace("_", " ") for at in shown],
                    loc="outside upper center",
                    ncols=5,
                    frameon=False,
                )
    return figure


def _draw_curves(axes: Any, own: Attribute, shown: np.ndarray) -> list[Any]:
    if own.mean is not None and own.variance is not None:
        mean, deviation = own.mean[shown, None], np.sqrt(own.variance[shown, None])
        x = np.unique(mean + deviation * np.linspace(-3.5, 3.5, 80))
        densities = np.exp(-(((x - mean) / deviation) ** 2) / 2) / (deviation * np.sqrt(2 * np.pi))
    else:
        assert own.grid is not None and own.densities is not None
        x, densities = own.grid, own.densities[shown]
    axes.set_ylabel("density")
    if own.dates:
        axes.xaxis.set_major_formatter(lambda value, _: write_number(value, True)[:10])
        axes.tick_params(axis="x", rotation=30)
    return axes.plot(x, densities.T, lw=1.3)


def _draw_bars(axes: Any, own: Attribute, shown: np.ndarray) -> list[Any]:
    assert own.probabilities is not None
    labels, shares = (
        Bins(own.cuts, own.dates).values if own.cuts is not None else own.values or [],
        own.probabilities[shown],
    )
    kept = np.sort(
        np.argsort(-(np.ptp(shares, axis=0) if own.kind == "text" else shares.max(axis=0)), kind="stable")[
            :_MOST_VALUES
        ]
    )
    width = 0.8 / len(shown)
    axes.set_yticks(range(len(kept)), [short(labels[at], 20) for at in kept], size=7)
    axes.invert_yaxis()
    return [
        axes.barh(np.arange(len(kept)) - 0.4 + width * (at + 0.5), row[kept], width) for at, row in enumerate(shares)
    ]

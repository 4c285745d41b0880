"""Each attribute's distribution in each class of a naive Bayes model."""

import math
from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np
lazy from matplotlib.artist import Artist
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from fastbayes_kernels.arrays import Floats, Integers

from ..atomic_write import PathLike
from ..tables.states import Bins
from .figures import drawing, label_dates, largest, short

_MOST_PANELS = 24
_PANELS_ACROSS = 3
_MOST_CLASSES = 10
_MOST_VALUES = 12
_DEVIATIONS_DRAWN = 3.5  # on each side of a Gaussian's mean
_POINTS_IN_CURVE = 80
_GROUP_HEIGHT = 0.8  # of one value's bars together, where values are 1 apart


class DrawnAttribute(Protocol):
    """One column's distribution: over values or bins, as a Gaussian, or as densities on a grid.

    What does not apply is None. Probabilities, means, variances and densities have the classes on their first axis.
    """

    @property
    def kind(self) -> str: ...
    @property
    def values(self) -> Sequence[object] | None: ...
    @property
    def cuts(self) -> Floats | None: ...
    @property
    def probabilities(self) -> Floats | None: ...
    @property
    def mean(self) -> Floats | None: ...
    @property
    def variance(self) -> Floats | None: ...
    @property
    def grid(self) -> Floats | None: ...
    @property
    def densities(self) -> Floats | None: ...
    @property
    def dates(self) -> bool: ...


def draw_attributes(
    attributes: Mapping[str, DrawnAttribute], classes: Sequence[object], prior: Floats, path: PathLike | None
) -> Figure:
    """A panel for each of the first columns, with the commonest classes."""
    names = list(attributes)[:_MOST_PANELS]
    shown = largest(prior, _MOST_CLASSES)
    columns = min(_PANELS_ACROSS, max(1, len(names)))
    rows = max(1, math.ceil(len(names) / columns))
    # A legend hides any label that starts with an underscore.
    labels = [short(classes[label], 20).replace("_", " ") for label in shown]

    with drawing(path, figsize=(4.2 * columns, 0.5 + 2.6 * rows), layout="constrained") as figure:
        for panel, name in enumerate(names, 1):
            attribute = attributes[name]
            axes = figure.add_subplot(rows, columns, panel, title=short(name, 36))
            draw = _draw_curves if attribute.probabilities is None else _draw_bars
            handles = draw(axes, attribute, shown)
            axes.spines[["top", "right"]].set_visible(False)
            if panel == 1:
                figure.legend(handles, labels, loc="outside upper center", ncols=5, frameon=False)
    return figure


def _draw_curves(axes: Axes, attribute: DrawnAttribute, shown: Integers) -> Sequence[Artist]:
    """Returns each class's curve, for the legend."""
    if attribute.mean is not None and attribute.variance is not None:
        mean = attribute.mean[shown, None]
        deviation = np.sqrt(attribute.variance[shown, None])
        x = np.unique(mean + deviation * np.linspace(-_DEVIATIONS_DRAWN, _DEVIATIONS_DRAWN, _POINTS_IN_CURVE))
        z = (x - mean) / deviation
        densities = np.exp(-(z**2) / 2) / (deviation * np.sqrt(2 * np.pi))
    else:
        assert attribute.grid is not None and attribute.densities is not None
        x = attribute.grid
        densities = attribute.densities[shown]

    axes.set_ylabel("density")
    if attribute.dates:
        label_dates(axes, x[-1] - x[0])
    return axes.plot(x, densities.T, lw=1.3)


def _draw_bars(axes: Axes, attribute: DrawnAttribute, shown: Integers) -> Sequence[Artist]:
    """Returns one bar of each class, for the legend."""
    assert attribute.probabilities is not None
    shares = attribute.probabilities[shown]
    values = attribute.values if attribute.cuts is None else Bins(attribute.cuts, attribute.dates).values
    assert values is not None
    # The commonest words are common in every class, so those that differ most are drawn.
    interest = np.ptp(shares, axis=0) if attribute.kind == "text" else shares.max(axis=0)
    kept = largest(interest, _MOST_VALUES)

    axes.set_yticks(range(len(kept)), [short(values[value], 20) for value in kept], size=7)
    axes.invert_yaxis()
    tops = np.arange(len(kept)) - _GROUP_HEIGHT / 2
    height = _GROUP_HEIGHT / len(shown)
    handles = []
    for place, of_class in enumerate(shares):
        bars = axes.barh(tops + height * (place + 0.5), of_class[kept], height)
        handles += bars.patches[:1]
    return handles

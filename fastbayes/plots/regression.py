"""A regression's coefficients, and its fit and residuals on some rows."""

from collections.abc import Sequence

lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from fastbayes_kernels.arrays import Floats

from ..atomic_write import PathLike
from .figures import BLUE, GREY, ORANGE, drawing, short

_LONGEST_TERM = 36  # characters
_LONGEST_TARGET = 30
_MOST_BARS = 50


def draw_coefficients(
    names: Sequence[str], coefficients: Floats, margins: Floats, level: float, path: PathLike | None
) -> Figure:
    """From top to bottom. Each interval, at this confidence level, reaches its margin to either side."""
    heights = range(len(names))[::-1]
    with drawing(path, figsize=(7, 1.2 + 0.25 * len(names)), layout="constrained") as figure:
        axes = figure.add_subplot(title=f"Coefficients, with {level:.0%} intervals")
        axes.axvline(0, color=GREY, linewidth=0.7)
        axes.errorbar(coefficients, heights, xerr=margins, fmt="o", markersize=4, color=BLUE)
        axes.set_yticks(heights, [short(name, _LONGEST_TERM) for name in names])
    return figure


def draw_fit(y: Floats, predicted: Floats, target: str, path: PathLike | None) -> Figure:
    """The targets and the residuals against the predictions, and the residuals' distribution."""
    target = short(target, _LONGEST_TARGET)
    residuals = y - predicted
    with drawing(path, figsize=(11, 3.6), layout="constrained") as figure:
        left, middle, right = figure.subplots(1, 3)
        _scatter(left, predicted, y)
        left.axline((predicted[0], predicted[0]), slope=1, color=ORANGE, linewidth=1)
        left.set(title="Fit", xlabel="prediction", ylabel=target)

        _scatter(middle, predicted, residuals)
        middle.axhline(0, color=ORANGE, linewidth=1)
        middle.set(title="Residuals", xlabel="prediction", ylabel=f"{target} less prediction")

        right.hist(residuals, min(_MOST_BARS, 3 + int(len(y) ** 0.5)), color=BLUE)
        right.set(title="Their distribution", xlabel="residual", ylabel="rows")
    return figure


def _scatter(axes: Axes, x: Floats, y: Floats) -> None:
    """The more points there are, the fainter is each."""
    axes.scatter(x, y, s=9, color=BLUE, alpha=min(0.9, 15 / len(x) ** 0.5), linewidth=0)

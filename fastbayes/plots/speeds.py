"""What `fastbayes bench` measured."""

from collections.abc import Sequence
from typing import NamedTuple

lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from ..atomic_write import PathLike
from .figures import BLUE, ORANGE, drawing, short

_MOST_LINES = 80
_MICROSECONDS = 1e6  # in a second
_MARGIN = 3.2  # just over half a decade on each side, so that a power of ten is always in view


class Speed(NamedTuple):
    """One line of the picture."""

    method: str | None
    target: str | None
    observed: float | None  # the share of cells
    threads: int
    rows_per_second: float
    median_latency: float  # in seconds
    p99_latency: float


def draw_speeds(speeds: Sequence[Speed], path: PathLike | None) -> Figure:
    """Throughput on the left, and latency on the right."""
    shown = list(reversed(speeds[:_MOST_LINES]))  # the first goes on top
    lines = range(len(shown))
    medians = [_MICROSECONDS * speed.median_latency for speed in shown]
    slowest = [_MICROSECONDS * speed.p99_latency for speed in shown]

    with drawing(path, figsize=(11, 1.3 + 0.25 * len(shown)), layout="constrained") as figure:
        throughput, latency = figure.subplots(1, 2, sharey=True)
        throughput.plot([speed.rows_per_second for speed in shown], lines, "o", color=BLUE)
        throughput.set_yticks(lines, [_label(speed) for speed in shown])
        _finish_panel(throughput, "Throughput", "rows a second")

        latency.plot(medians, lines, "o", color=BLUE, label="median")
        latency.plot(slowest, lines, "o", color=ORANGE, label="99th percentile")
        latency.legend(frameon=False)
        _finish_panel(latency, "A single row", "microseconds")
    return figure


def _label(speed: Speed) -> str:
    parts = []
    if speed.method:
        parts.append(speed.method)
    if speed.target:
        parts.append(short(speed.target, 20))
    if speed.observed is not None:
        parts.append(f"{speed.observed:.0%} observed")
    parts.append(f"threads: {speed.threads}")
    return ", ".join(parts)


def _finish_panel(axes: Axes, title: str, unit: str) -> None:
    axes.set(title=title, xlabel=unit, xscale="log")
    low, high = axes.get_xlim()
    axes.set_xlim(low / _MARGIN, high * _MARGIN)
    axes.xaxis.set_major_formatter(lambda value, _: f"{value:,.10g}")
    axes.xaxis.set_minor_formatter("")
    axes.grid(alpha=0.3)

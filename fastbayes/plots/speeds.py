"""What `fastbayes bench` measured."""

from typing import Any

from ..atomic_write import PathLike
from ..benchmarking.timing import Measurement
from .figures import BLUE, ORANGE, drawing, short


def draw_speeds(measurements: list[Measurement], path: PathLike | None) -> Any:
    shown = [own for own in measurements if own.rows_per_second][:80][::-1]
    labels = [
        ", ".join(
            filter(
                None,
                [
                    own.method,
                    short(own.target or "", 20),
                    None if own.observed is None else f"{own.observed:.0%} observed",
                    f"threads: {own.threads}",
                ],
            )
        )
        for own in shown
    ]
    with drawing(path, figsize=(11, 1.3 + 0.25 * len(shown)), layout="constrained") as figure:
        speeds, latencies = figure.subplots(1, 2, sharey=True)
        speeds.plot([own.rows_per_second for own in shown], range(len(shown)), "o", color=BLUE)
        speeds.set_yticks(range(len(shown)), labels)
        speeds.set(title="Throughput", xlabel="rows a second", xscale="log")
        for field, colour, title in (("median_latency", BLUE, "median"), ("p99_latency", ORANGE, "99th percentile")):
            latencies.plot(
                [1e6 * getattr(own, field) for own in shown], range(len(shown)), "o", color=colour, label=title
            )
        latencies.set(title="A single row", xlabel="microseconds", xscale="log")
        latencies.legend(frameon=False)
        for axes in (speeds, latencies):
            low, high = axes.get_xlim()
            axes.set_xlim(low / 3.2, high * 3.2)
            axes.xaxis.set_major_formatter(lambda value, _: f"{value:,.10g}")
            axes.xaxis.set_minor_formatter("")
            axes.grid(alpha=0.3)
    return figure

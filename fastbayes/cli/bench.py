"""`fastbayes bench`."""

import warnings
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any

import click

import fastbayes

from .models import network_of
from .options import Spelling, json_option, read_kinds_option, reading_options
from .output import print_json, print_table, say, stepping

_METHODS = ["variable_elimination", "likelihood_weighting", "rejection", "gibbs"]


def _duration(seconds: float) -> str:
    return f"{seconds * 1e6:,.0f} µs" if seconds < 0.01 else f"{seconds * 1e3:,.0f} ms"


_COLUMNS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "method": ("method", str),
    "target": ("target", str),
    "observed": ("observed", "{:.0%}".format),
    "threads": ("threads", str),
    "rows_per_second": ("rows a second", "{:,.0f}".format),
    "median_latency": ("one row, median", _duration),
    "p99_latency": ("99th percentile", _duration),
    "peak_megabytes": ("peak memory", "{:,.0f} MB".format),
    "error": ("error", "{:.4f}".format),
    "refusal": ("refused", str),
}


@click.command()
@click.argument("path", metavar="MODEL")
@click.argument("data", required=False)
@click.option("--threads", type=click.IntRange(1), multiple=True, help="A number of threads.  [default: one, and all]")
@click.option(
    "--rows", type=click.IntRange(1), default=1_000_000, show_default=True, help="The most rows to score at once."
)
@click.option(
    "--seconds", type=click.FloatRange(0, min_open=True), default=0.3, show_default=True, help="For each figure."
)
@click.option("--target", "-t", "targets", multiple=True, help="Of a network.  [default: its best-connected variable]")
@click.option(
    "--observed", type=click.FloatRange(0, 1), multiple=True, help="A share of cells.  [default: 0.2, 0.5, 0.9]"
)
@click.option("--method", "methods", type=Spelling(_METHODS), multiple=True, help="Of a network.  [default: all]")
@click.option("--samples", type=int, default=10_240, show_default=True, help="For each row, in a sampling method.")
@click.option("--plot", metavar="FILE", help="Also draw the results: .svg, .png or .pdf.")
@json_option
@read_kinds_option
@reading_options
def bench(
    path: str,
    open_data: Callable[[], Any] | None,
    threads: tuple[int, ...],
    rows: int,
    seconds: float,
    plot: str | None,
    as_json: bool,
    **network_options: Any,
) -> None:
    """Measure a MODEL or network: on the first rows of DATA, held in memory, or on rows made up for it."""
    from ..benchmarking.timing import Stopwatch
    from ..threads import thread_count

    model, stopwatch = fastbayes.load(path), Stopwatch(seconds, threads or sorted({1, thread_count()}))
    table, measurements = open_data and open_data(), []
    with stepping("Measuring") as step, warnings.catch_warnings(action="ignore", category=fastbayes.FastBayesWarning):
        for measurement in _measure(stopwatch, model, table, rows, **network_options):
            measurements.append(measurement)
            if step:
                step()
    if plot:
        from ..plots.speeds import draw_speeds

        draw_speeds(measurements, plot)
    if as_json:
        print_json(
            {"compile_seconds": stopwatch.compile_seconds, "measurements": [own._asdict() for own in measurements]}
        )
        return
    shown = {key: own for key, own in _COLUMNS.items() if any(getattr(row, key) is not None for row in measurements)}
    cells = (
        ["" if (value := getattr(row, key)) is None else write(value) for key, (_, write) in shown.items()]
        for row in measurements
    )
    print_table([title for title, _ in shown.values()], cells, text_columns=len(shown.keys() & {"method", "target"}))
    say()
    say(f"Compiling kernels, or loading them from the cache, took {stopwatch.compile_seconds:.1f} s more.")


def _measure(
    stopwatch: Any, model: Any, table: Any, rows: int, targets: Any, observed: Any, methods: Any, samples: int
) -> Iterator[Any]:
    from ..benchmarking.rows import MOST_CELLS, first_rows, first_states, made_up_rows
    from ..network.model import definition_of

    if (network := network_of(model)) is None:
        if targets or observed or methods:
            raise click.UsageError("--target, --observed and --method are for networks.")
        scorer = model._scorer()
        if table is not None:
            table.expect(scorer.used)
        yield from stopwatch.on_model(
            model, made_up_rows(scorer, rows) if table is None else first_rows(table, scorer.request(table), rows)
        )
        return
    definition = definition_of(network)
    if table is None:
        held = network.sample(min(rows, MOST_CELLS // 4 // len(network.variables)), seed=0)
    else:
        held = first_states(definition, table, rows)
    central = getattr(model, "target_", None) or max(
        network.variables, key=lambda name: len(network.graph.markov_blanket(name))
    )
    names = [definition.names[definition.number(name)] for name in targets or [central]]
    for method, target, share in product(
        methods or _METHODS, names, observed or ([0.2, 0.5, 0.9] if table is None else [None])
    ):
        yield from stopwatch.on_network(network, held, target, share, method, samples)

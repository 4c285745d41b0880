"""`fastbayes bench`."""

import warnings
from collections.abc import Callable, Iterable, Sequence

import click

from ..errors import FastBayesWarning
from .families import is_network, is_network_classifier
from .options import Spelling, json_option
from .output import print_json, print_table, say
from .progress import stepping
from .reading_options import OpenData, read_kinds_option, reading_options
lazy from ..benchmarking.networks import NetworkSettings, measure_network
lazy from ..benchmarking.predictors import measure_predictor
lazy from ..benchmarking.timing import Measurement, Stopwatch
lazy from ..loading import load
lazy from ..network.methods import MethodName
lazy from ..plots.speeds import Speed, draw_speeds
lazy from ..threads import thread_count

_METHODS: tuple[MethodName, ...] = ("variable_elimination", "likelihood_weighting", "rejection", "gibbs")
_LONGEST_IN_MICROSECONDS = 0.01  # seconds


def _duration(seconds: float) -> str:
    return f"{seconds * 1e6:,.0f} µs" if seconds < _LONGEST_IN_MICROSECONDS else f"{seconds * 1e3:,.0f} ms"


# For each field of a measurement, its title and how it is written.
_COLUMNS: dict[str, tuple[str, Callable[..., str]]] = {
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
_TEXT_COLUMNS = {"method", "target"}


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
    open_data: OpenData | None,
    threads: tuple[int, ...],
    rows: int,
    seconds: float,
    targets: tuple[str, ...],
    observed: tuple[float, ...],
    methods: tuple[MethodName, ...],
    samples: int,
    plot: str | None,
    as_json: bool,
) -> None:
    """Measure a MODEL or network: on the first rows of DATA, held in memory, or on rows made up for it."""

    model = load(path)
    table = None if open_data is None else open_data()
    stopwatch = Stopwatch(seconds, threads or sorted({1, thread_count()}))
    settings = NetworkSettings(methods or _METHODS, targets, observed, samples)
    if is_network(model):
        pending = measure_network(stopwatch, model, table, rows, settings)
    elif is_network_classifier(model):
        if not targets and model.target_:
            settings = settings._replace(targets=[model.target_])
        pending = measure_network(stopwatch, model.network_, table, rows, settings)
    elif targets or observed or methods:
        raise click.UsageError("--target, --observed and --method are for networks.")
    else:
        pending = measure_predictor(stopwatch, model, table, rows)
    measurements = _collect(pending)

    if plot:
        _draw(measurements, plot)
    if as_json:
        fields = [measurement._asdict() for measurement in measurements]
        print_json({"compile_seconds": stopwatch.compile_seconds, "measurements": fields})
    else:
        _print_measurements(measurements)
        say()
        say(f"Compiling kernels, or loading them from the cache, took {stopwatch.compile_seconds:.1f} s more.")


def _collect(pending: Iterable[Measurement]) -> list[Measurement]:
    measurements = []
    # The same rows are scored over and over, and would give the same warning each time.
    with stepping("Measuring") as step, warnings.catch_warnings(action="ignore", category=FastBayesWarning):
        for measurement in pending:
            measurements.append(measurement)
            if step:
                step()
    return measurements


def _draw(measurements: Sequence[Measurement], path: str) -> None:

    speeds = []
    for measurement in measurements:
        if measurement.rows_per_second is not None:  # a refused workload has no figures
            fields = measurement._asdict()
            speeds.append(Speed(**{name: fields[name] for name in Speed._fields}))
    draw_speeds(speeds, path)


def _print_measurements(measurements: Sequence[Measurement]) -> None:
    """A column in which no measurement has a value is left out."""
    columns = {}
    for field, values in zip(measurements[0]._fields, zip(*measurements)):
        title, write = _COLUMNS[field]
        if any(value is not None for value in values):
            columns[title] = ["" if value is None else write(value) for value in values]
    print_table(list(columns), zip(*columns.values()), text_columns=len(columns.keys() & _TEXT_COLUMNS))

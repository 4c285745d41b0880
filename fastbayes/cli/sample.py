"""`fastbayes sample`."""

import time
from collections.abc import Iterable, Iterator

import click
lazy import pyarrow as pa

from .evidence import read_states
from .models import open_network
from .options import do_option, evidence_option, network_encoding_option, output_option, raw_option, threads_option
from .output import speed, tell
from .progress import progress
lazy from ..atomic_write import check_not_among
lazy from ..tables.sinks import write_batches


@click.command()
@click.argument("path", metavar="NETWORK")
@click.option("--rows", "-n", type=click.IntRange(0), required=True, help="How many rows to draw.")
@output_option
@evidence_option
@do_option
@click.option("--seed", type=int, help="Gives the same rows every time.")
@raw_option
@network_encoding_option
@threads_option
def sample(
    path: str,
    rows: int,
    output: str,
    evidence: tuple[str, ...],
    interventions: tuple[str, ...],
    seed: int | None,
    raw: bool,
    encoding: str | None,
) -> None:
    """Draw independent rows from a NETWORK."""

    network = open_network(path, encoding)
    started = time.perf_counter()
    check_not_among(output, [path])
    if interventions:
        network = network.do(read_states(network, interventions))
    batches = network.sample_batches(rows, read_states(network, evidence), seed=seed)
    write_batches(_with_progress(batches, rows), output, raw)
    tell(f"Sampled {speed(rows, time.perf_counter() - started)}.")


def _with_progress(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.RecordBatch]:
    with progress("Sampling", rows) as advance:
        done = 0
        for batch in batches:
            yield batch
            done += len(batch)
            if advance:
                advance(done)

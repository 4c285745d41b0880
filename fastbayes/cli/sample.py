"""`fastbayes sample`."""

import time
from collections.abc import Iterator
from typing import Any

import click

from .models import open_network, read_states
from .options import do_option, evidence_option, network_encoding_option, output_option, raw_option, threads_option
from .output import progress, speed, tell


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
    from ..atomic_write import check_not_among
    from ..network.model import sampled_rows
    from ..tables.sinks import write_batches

    network, started = open_network(path, {}, encoding), time.perf_counter()
    check_not_among(output, [path])
    network = network.do(read_states(network, interventions)) if interventions else network
    drawn = sampled_rows(network, rows, read_states(network, evidence), seed)

    def batches() -> Iterator[Any]:
        with progress("Sampling", rows) as advance:
            done = 0
            for batch in drawn.batches():
                yield batch
                if advance:
                    advance(done := done + len(batch))

    write_batches(batches(), output, raw)
    tell(f"Sampled {speed(rows, time.perf_counter() - started)}.")

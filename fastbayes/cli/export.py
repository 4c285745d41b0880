"""`fastbayes export`."""

import click

from ..export.dialects import DIALECTS, DialectName
from .score import read_threshold
lazy from ..atomic_write import atomic_write, check_not_among
lazy from ..base.decisions import Threshold
lazy from ..base.predictor import Predictor
lazy from ..export.sql import to_sql
lazy from ..loading import load


@click.command()
@click.argument("model")
@click.option("--table", required=True, metavar="NAME", help="The table or view to score, perhaps as SCHEMA.NAME.")
@click.option(
    "--dialect",
    type=click.Choice(list(DIALECTS)),
    default="duckdb",
    show_default=True,
    help="The database that will run the query.",
)
@click.option("--keep", multiple=True, metavar="COLUMN", help="A column to copy to the output.")
@click.option("--threshold", metavar="[CLASS=]P", callback=read_threshold, help="As in the command score.")
@click.option("--output", "-o", metavar="OUT", default="-", help="A file for the query.  [default: standard output]")
def export(
    model: str, table: str, dialect: DialectName, keep: tuple[str, ...], threshold: Threshold | None, output: str
) -> None:
    """Write MODEL as one SELECT that scores a table in a database."""
    check_not_among(output, [model])
    fitted = load(model)
    if not isinstance(fitted, Predictor):
        raise click.ClickException(f"{model} holds a {type(fitted).__name__}, which cannot be exported as SQL.")

    query = to_sql(fitted, table, dialect, keep, threshold=threshold)
    with atomic_write(output) as path:
        path.write_bytes(f"{query}\n".encode())

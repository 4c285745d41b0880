"""Options that several commands share."""

import csv
import functools
import os
from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., None]


def _header(_: click.Context, __: click.Parameter, given: str | None) -> bool | list[str] | None:
    if given is None or given.lower() in ("true", "false"):
        return None if given is None else given.lower() == "true"
    return [name.strip() for name in next(csv.reader([given]), [])]


_READING = {
    "encoding": click.option("--encoding", metavar="NAME", help="The encoding of a text file.  [default: utf-8]"),
    "separator": click.option(
        "--separator", metavar="CHAR", help="A character, tab, or spaces for aligned columns.  [default: detected]"
    ),
    "quote": click.option("--quote", metavar="CHAR", help="The character that quotes cells, or none."),
    "header": click.option(
        "--header",
        metavar="A,B,C",
        callback=_header,
        help="Names for a file without a header; or true, if its header looks like a row.",
    ),
    "no_header": click.option("--no-header", is_flag=True, help="There is no header: call the columns x0, x1, ..."),
    "blank_rows": click.option(
        "--blank-rows", type=click.Choice(["keep", "skip"]), help="What to do with rows whose cells are all empty."
    ),
    "missing": click.option("--missing", multiple=True, metavar="TEXT", help="A further marker of missing values."),
    "not_missing": click.option("--not-missing", multiple=True, metavar="TEXT", help="A marker that is a real value."),
    "decimal": click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where in doubt."),
    "date_order": click.option(
        "--date-order", type=click.Choice(["day", "month", "year"]), help="What comes first in a date, where in doubt."
    ),
    "date_format": click.option("--date-format", metavar="FORMAT", help="How dates are written, such as %Y%m%d."),
}


class Spelling(click.Choice[str]):
    def normalize_choice(self, choice: object, ctx: click.Context | None) -> str:
        return str(choice).lower().replace("-", "_")


_METHOD = {
    "method": click.option(
        "--method",
        type=Spelling(["variable_elimination", "enumeration", "rejection", "likelihood_weighting", "gibbs"]),
        help="How a network answers.  [default: variable_elimination, which is exact]",
    ),
    "samples": click.option("--samples", type=int, metavar="N", help="How many samples a sampling method draws."),
    "tolerance": click.option("--tolerance", type=float, help="Or: the half-width of the 95% intervals to reach."),
    "seed": click.option("--seed", type=int, help="Makes a sampling method repeatable."),
    "memory_limit": click.option(
        "--memory-limit",
        type=click.FloatRange(0, min_open=True),
        metavar="GIB",
        help="For exact queries.  [default: 2]",
    ),
}


def _use_threads(context: click.Context, _: click.Parameter, threads: int | None) -> None:
    if threads is not None:
        before = os.environ.get("FASTBAYES_THREADS", "")
        os.environ["FASTBAYES_THREADS"] = str(threads)
        context.call_on_close(lambda: os.environ.update(FASTBAYES_THREADS=before))


threads_option = click.option(
    "--threads",
    type=click.IntRange(1),
    metavar="N",
    expose_value=False,
    callback=_use_threads,
    help="How many threads to use.  [default: FASTBAYES_THREADS, or all cores]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
network_encoding_option = click.option("--encoding", metavar="NAME", help="The network file's.  [default: utf-8]")
output_option = click.option(
    "--output",
    "-o",
    metavar="OUT",
    default="-",
    help="A .parquet, .arrow, .csv or .tsv file.  [default: CSV on standard output]",
)
raw_option = click.option(
    "--raw", is_flag=True, help="Write CSV text unchanged, even where a spreadsheet would run it."
)
weight_option = click.option("--weight", metavar="COLUMN", help="The column that holds each row's weight.")
unseen_option = click.option(
    "--unseen",
    type=click.Choice(["warn", "ignore", "error"]),
    help="What a value not met in training does: it counts as missing, unless a whole column is unknown (warn); "
    "always counts as missing (ignore); or stops the job (error).",
)


def reading_options(command: Command) -> Command:
    """Add the options for reading DATA. The command gets `open_data`, which opens it with them."""

    @functools.wraps(command)
    def with_table(data: str | None, **arguments: Any) -> None:
        from ..tables.opening import open_table

        options = {name: arguments.pop(name) for name in _READING}
        if options.pop("no_header"):
            if options["header"] is not None:
                raise click.UsageError("Give one of --header and --no-header.")
            options["header"] = False
        options["kinds"] = arguments.pop("read_kinds", None)
        command(open_data=None if data is None else functools.partial(open_table, data, **options), **arguments)

    decorated: Command = with_table
    for option in reversed(_READING.values()):
        decorated = option(decorated)
    return decorated


def reads_table(command: Command) -> Command:
    return threads_option(reading_options(command))


def method_options(command: Command) -> Command:
    """Add the options that choose how a network answers. The command gets `method`, a dict of those given."""

    @functools.wraps(command)
    def with_method(**arguments: Any) -> None:
        given = {name: arguments.pop(name) for name in _METHOD}
        command(method={name: value for name, value in given.items() if value is not None}, **arguments)

    decorated: Command = with_method
    for option in reversed(_METHOD.values()):
        decorated = option(decorated)
    return decorated


def state_option(*names: str, help: str) -> Callable[[Command], Command]:
    """The option's items stay as they are: only a network can tell which equals sign ends a name."""
    return click.option(*names, multiple=True, metavar="VARIABLE=STATE", help=help)


evidence_option = state_option(
    "--evidence", "-e", help="What is observed. Repeat a variable for a set of states; STATE:0.8 gives a likelihood."
)
do_option = state_option("--do", "interventions", help="An intervention: cut a variable from its parents, and set it.")


def assignments(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """A callback for options of the form NAME=VALUE, where the name may hold an equals sign too."""
    for item in given:
        if "=" not in item:
            raise click.BadParameter(f"{item!r} should have the form NAME=VALUE.")
    return dict(item.rsplit("=", 1) for item in given)


def _kinds(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, Any]:
    def kind_or_cuts(text: str) -> str | list[float]:
        try:
            return [float(cut) for cut in text.split(",")]
        except ValueError:
            return text

    return {name: kind_or_cuts(kind) for name, kind in assignments(context, option, given).items()}


kinds_option = click.option(
    "--kind",
    "kinds",
    multiple=True,
    metavar="COLUMN=KIND",
    callback=_kinds,
    help="One column's kind, such as number, date, categorical or text; or its cut points: age=18,40,65.",
)
read_kinds_option = click.option(
    "--kind",
    "read_kinds",
    multiple=True,
    metavar="COLUMN=KIND",
    callback=assignments,
    help="Read a column as number or date, whatever its cells suggest.",
)
ignore_option = click.option("--ignore", multiple=True, metavar="COLUMN", help="A column to leave out.")

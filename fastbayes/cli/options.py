"""Options that several commands share."""

import functools
import os
from collections.abc import Callable
from typing import Any

import click

Command = Callable[..., None]
_READING = {
    "encoding": click.option("--encoding", metavar="NAME", help="The encoding of a text file.  [default: utf-8]"),
    "separator": click.option("--separator", metavar="CHAR", help="The separator of a text file.  [default: detected]"),
    "missing": click.option("--missing", multiple=True, metavar="TEXT", help="A further marker of missing values."),
    "not_missing": click.option("--not-missing", multiple=True, metavar="TEXT", help="A marker that is a real value."),
    "decimal": click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where in doubt."),
    "date_order": click.option(
        "--date-order", type=click.Choice(["day", "month"]), help="What comes first in a date, where in doubt."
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
weight_option = click.option("--weight", metavar="COLUMN", help="The column that holds each row's weight.")
unseen_option = click.option(
    "--unseen",
    type=click.Choice(["warn", "ignore", "error"]),
    help="What a value not met in training does: it counts as missing, unless a whole column is unknown (warn); "
    "always counts as missing (ignore); or stops the job (error).",
)


def reads_table(command: Command) -> Command:
    """Add the options for reading DATA. The command gets `open_data`, which opens it with them."""

    @functools.wraps(command)
    def with_table(data: str, **arguments: Any) -> None:
        from ..tables.opening import open_table

        options = {name: arguments.pop(name) for name in _READING}
        command(open_data=functools.partial(open_table, data, **options), **arguments)

    decorated: Command = with_table
    for option in reversed(_READING.values()):
        decorated = option(decorated)
    return threads_option(decorated)


def assignments(_: click.Context, __: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    """A callback for options of the form NAME=VALUE, where the name may hold an equals sign too."""
    for item in given:
        if "=" not in item:
            raise click.BadParameter(f"{item!r} should have the form NAME=VALUE.")
    return dict(item.rsplit("=", 1) for item in given)

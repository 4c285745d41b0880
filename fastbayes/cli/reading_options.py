"""The options for reading a table, which every command that takes DATA has."""

import csv
import functools
from collections.abc import Callable
from typing import Any

import click

from .options import Command, Option, assignments, with_options
lazy from ..tables.opening import open_table
lazy from ..tables.table import Table

OpenData = Callable[[], "Table"]


def _header(_: click.Context, __: click.Parameter, given: str | None) -> bool | list[str] | None:
    if given is None:
        return None
    if given.lower() in ("true", "false"):
        return given.lower() == "true"
    names = next(csv.reader([given]), [])
    return [name.strip() for name in names]


_READING: dict[str, Option] = {
    "sheet": click.option("--sheet", metavar="NAME", help="The sheet to read, in a workbook that has several."),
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

read_kinds_option = click.option(
    "--kind",
    "read_kinds",
    multiple=True,
    metavar="COLUMN=KIND",
    callback=assignments,
    help="Read a column as number or date, whatever its cells suggest.",
)


def reading_options(command: Command) -> Command:
    """Add the options for reading DATA. In place of them and of DATA, the command gets `open_data`, which opens it.

    That includes `read_kinds_option`, if the command has it. Where DATA is optional and absent, `open_data` is None.
    """

    @functools.wraps(command)
    def with_data(data: str | None, **arguments: Any) -> None:

        options = {name: arguments.pop(name) for name in _READING}
        options["kinds"] = arguments.pop("read_kinds", None)
        if options.pop("no_header"):
            if options["header"] is not None:
                raise click.UsageError("Give one of --header and --no-header.")
            options["header"] = False
        open_data = None if data is None else functools.partial(open_table, data, **options)
        command(open_data=open_data, **arguments)

    return with_options(with_data, _READING)

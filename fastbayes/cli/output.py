"""Results go to standard output; progress and messages go to standard error."""

import itertools
import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:
    from ..tables.table import Table

_MOST_NAMED, _MOST_LISTED = 5, 6


def plain(value: Any) -> str:
    """Users' text, with control characters spelled out so that a terminal does not obey them."""
    return "".join(c if c.isprintable() or c == "\u00a0" else repr(c)[1:-1] for c in str(value))


def say(line: str = "") -> None:
    click.echo(plain(line))


def tell(message: str) -> None:
    click.echo(plain(message), err=True)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def some(items: Sequence[Any]) -> str:
    return ", ".join(map(str, items[:_MOST_LISTED])) + (", ..." if len(items) > _MOST_LISTED else "")


def speed(rows: int, seconds: float) -> str:
    return f"{counted(rows, 'row')} in {seconds:.2f} s ({rows / seconds:,.0f} rows a second)"


def by_column(title: str, counts: Mapping[str, int]) -> str:
    most = sorted(counts, key=counts.__getitem__, reverse=True)
    named = ", ".join(f"{name} {counts[name]:,}" for name in most[:_MOST_NAMED])
    more = f" and {counted(len(most) - _MOST_NAMED, 'other column')}" if len(most) > _MOST_NAMED else ""
    return f"{title}: {sum(counts.values()):,}" + (f" ({named}{more})" if most else "")


def print_table(header: Sequence[Any], rows: Iterable[Sequence[Any]], text_columns: int = 1) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, title in enumerate(header):
        table.add_column(Text(plain(title)), justify="left" if place < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)


def print_json(report: Any) -> None:
    click.echo(json.dumps(_for_json(report), indent=2, default=str))


def _for_json(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, Mapping):
        return {str(key): _for_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_for_json(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


@contextmanager
def progress(title: str, total: int | None, unit: str = "rows") -> Iterator[Callable[[int], None] | None]:
    """On a terminal, show a bar and yield the function that moves it."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TimeElapsedColumn

    columns = "{task.description}", BarColumn(), "{task.completed:,} " + unit, TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)
        yield lambda done: bar.update(task, completed=done)


@contextmanager
def reading(title: str, table: "Table") -> Iterator[None]:
    with progress(title, table.rows) as table.on_progress:
        yield


@contextmanager
def stepping(title: str) -> Iterator[Callable[[], None] | None]:
    """A bar for work of unknown length. Yields the function to call after each step."""
    with progress(title, None, "steps") as advance:
        steps = itertools.count(1)
        yield advance and (lambda: advance(next(steps)))


def tell_left_out(reasons: Mapping[str, str]) -> None:
    if reasons:
        tell("Columns left out: " + ", ".join(f"{name} ({reason})" for name, reason in reasons.items()))

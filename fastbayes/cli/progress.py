"""Progress bars. They are drawn on standard error, and only if that is a terminal."""

import itertools
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

lazy from rich.console import Console
lazy from rich.progress import BarColumn, Progress, TimeElapsedColumn

lazy from ..tables.table import Table


@contextmanager
def progress(title: str, total: int | None, unit: str = "rows") -> Iterator[Callable[[int], None] | None]:
    """Yield the function to call with the amount done so far, or None if there is no bar.

    An amount that is no greater than the last starts another pass.
    """
    if not sys.stderr.isatty():
        yield None
        return

    bar = Progress(
        "{task.description}",
        BarColumn(),
        "{task.completed:,} " + unit,
        TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    with bar:
        # A bar that is complete stops its clock, though the work may go on after the last row is read.
        task = bar.add_task(title, total=None if total is None else total + 1)
        passes = itertools.count(2)

        def advance(done: int) -> None:
            if 0 < done <= bar.tasks[task].completed:
                bar.update(task, description=f"{title}, pass {next(passes)}")
            bar.update(task, completed=done)

        yield advance


@contextmanager
def reading(title: str, table: Table) -> Iterator[None]:
    """A bar that follows the rows read from a table."""
    with progress(title, table.rows) as advance:
        table.on_progress = advance
        yield


@contextmanager
def stepping(title: str) -> Iterator[Callable[[], None] | None]:
    """A bar for work of unknown length. Yield the function to call after each step, or None if there is no bar."""
    with progress(title, None, "steps") as advance:
        if advance is None:
            yield None
        else:
            steps = itertools.count(1)
            yield lambda: advance(next(steps))

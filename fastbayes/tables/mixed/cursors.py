"""The result of a query, from a DB-API cursor."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from ...errors import InputError
from ..streams import StreamTable, has_given_rows, note_given_rows
from ..table import Table
from .store import CellStore, block_rows
from .table import MixedTable

_ORIGIN = "the query's result"
_FIRST_ROWS = 2**8  # a cursor on the server describes its columns only after a fetch


def open_cursor(cursor: Any) -> Table:
    """The rows that it has yet to give."""
    with _asking_driver():
        # ADBC has Arrow's batches, but they would skip the rest of a batch from which rows were fetched.
        if hasattr(type(cursor), "adbc_statement") and not cursor.rownumber:
            return StreamTable(cursor.fetch_record_batch())
    store = CellStore(frozenset())
    done = 0
    for rows in _fetched(cursor):
        store.add(0, range(done + 1, done + len(rows) + 1), dict(enumerate(zip(*rows))))
        done += len(rows)
    if cursor.description is None:
        raise InputError("This cursor has no result. Execute a query that gives rows, and then pass the cursor.")
    if done:
        note_given_rows(cursor)
    elif has_given_rows(cursor):
        raise InputError(
            "This cursor has been read already, and has no rows now. Execute its query again, or use a new cursor "
            "for a query that may give none."
        )
    return MixedTable(store, [str(column[0]) for column in cursor.description], _ORIGIN)


def _fetched(cursor: Any) -> Iterator[list[Sequence[Any]]]:
    size = _FIRST_ROWS
    while True:
        with _asking_driver():
            rows = cursor.fetchmany(size)
        if not rows:
            return
        yield [list(row.values()) for row in rows] if isinstance(rows[0], Mapping) else rows
        size = block_rows(len(rows[0]))


@contextmanager
def _asking_driver() -> Iterator[None]:
    """Each driver has its own classes of errors, with no common base but Exception."""
    try:
        yield
    except InputError, MemoryError:
        raise
    except Exception as error:
        raise InputError(f"Cannot fetch rows from this cursor: {error}") from error

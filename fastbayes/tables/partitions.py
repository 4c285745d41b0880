"""Hive's key=value folders, as columns."""

import re
from collections.abc import Sequence
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc

from .files import File
from .spellings.dates import YEAR_FIRST
from .spellings.numbers import PLAIN, SHORTEST, whole_numbers
from .spellings.spelling import Pattern
from .table import Role

_NULLS = ("__HIVE_DEFAULT_PARTITION__", "NULL", "")
_CODE = Pattern(r"0\d+|\+.*|-?\d{16,}")  # a number would lose something of it
_DAY = Pattern(r"\d{4}-\d\d-\d\d")


def split_path(path: str) -> list[str]:
    """By the separator of any system. Writers escape both within a key's value."""
    return [step for step in re.split(r"[/\\]", path) if step]


def partition_of(relative: str) -> dict[str, str | None]:
    """The keys and values in the folders on the way to a file."""
    pairs = [folder.split("=", 1) for folder in split_path(relative)[:-1] if "=" in folder]
    return {unquote(key): None if value in _NULLS else unquote(value) for key, value in pairs}


class Partitions:
    """The columns that a table's folders stand for."""

    def __init__(self, files: Sequence[File]) -> None:
        self.keys = list(dict.fromkeys(key for file in files for key in file.partition))
        self._text = {key: pa.array([file.partition.get(key) for file in files], pa.string()) for key in self.keys}
        self._typed = {key: _typed(text) for key, text in self._text.items()}

    def values(self, key: str, role: Role) -> pa.Array:
        """One for each file."""
        text = self._text[key]
        typed = self._typed[key]
        if role in (Role.STATE, Role.VERBATIM):
            return text
        if role is Role.COPY and pa.types.is_floating(typed.type) and not SHORTEST.matches(text.drop_null()).all():
            return text
        return typed

    def repeated(self, key: str, role: Role, file: int, rows: int) -> pa.Array:
        """One file's value, for each of its rows."""
        return pa.repeat(self.values(key, role)[file], rows)


def _typed(text: pa.Array) -> pa.Array:
    """Numbers or dates if all are, as Spark and DuckDB take them, unless two folders would get one value."""
    present = text.drop_null()
    typed = whole_numbers(text)
    if typed is None and PLAIN.matches(present).all() and not _CODE.matches(present).any():
        typed = text.cast(pa.float64())
    if typed is None and YEAR_FIRST.matches(present).all():
        typed = YEAR_FIRST.parse(text)
        if _DAY.matches(present).all():
            typed = typed.cast(pa.date32())
    return typed if typed is not None and pc.count_distinct(typed) == pc.count_distinct(text) else text

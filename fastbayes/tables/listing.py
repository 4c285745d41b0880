"""From a path, folder, glob or URI to the files that it names."""

import glob
import os
import re
import shutil
import sys
import tempfile
import weakref
from itertools import takewhile
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.fs

from ..atomic_write import STANDARD_STREAM
from ..errors import InputError
from .files import READ_FORMATS, TEXT, File, split_suffix
from .partitions import partition_of, split_path
from .table_logs import without_stale_files

_NOTE_SUFFIXES = (".md", ".crc", ".fbm")
_FURTHER_NOTE_SUFFIXES = (".json", ".log", ".yaml", ".yml")  # in a folder. What a glob matches was asked for
_NOTE_NAMES = re.compile(r"(readme|licen[cs]e|notice|notes?|changelog|citation)(\.txt)?", re.IGNORECASE)
_WILDCARD = re.compile(r"[*?[]")


def locate(name: str, filesystem: Any = None) -> tuple[Any, str]:
    """A name's file system, and its path there."""
    if filesystem is not None:
        return filesystem, name
    if "://" not in name:
        return pa.fs.LocalFileSystem(), Path(name).expanduser().absolute().as_posix()
    try:
        return pa.fs.FileSystem.from_uri(name)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {name}: {error}") from error


def list_files(name: str, filesystem: Any = None) -> list[File]:
    """The files that a name stands for, in the order of their paths."""
    is_local = filesystem is None and "://" not in name
    filesystem, path = locate(name, filesystem)
    try:
        if is_local and (name == STANDARD_STREAM or Path(path).is_fifo() or Path(path).is_char_device()):
            return [_spool(name, filesystem)]
        kind = filesystem.get_file_info(path).type
        if kind == pa.fs.FileType.Directory:
            files = _tables_among(_walk(filesystem, path, name), _NOTE_SUFFIXES + _FURTHER_NOTE_SUFFIXES)
        elif kind != pa.fs.FileType.NotFound:
            return [File(filesystem, path, name, {})]
        else:
            matches = _expand(name, filesystem) if is_local else None
            if matches is None:
                raise InputError(f"There is no file {name}.")
            files = _tables_among(matches, _NOTE_SUFFIXES, asked_for=True)
        files = without_stale_files(files)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {name}: {error}") from error
    if not files:
        raise InputError(f"There are no table files in {name}.")
    return files


def _walk(filesystem: Any, path: str, name: str, above: str = "") -> list[File]:
    """`above` is the part of the path on the way to this folder whose names count."""
    entries = filesystem.get_file_info(pa.fs.FileSelector(path, recursive=True))
    root = path.rstrip("/")
    parts = sorted(entry.path.removeprefix(root)[1:] for entry in entries if entry.is_file)
    return [
        File(filesystem, f"{root}/{part}", f"{name.rstrip('/')}/{part}", partition_of(f"{above}/{part}"))
        for part in parts
        if not _is_hidden(f"{above}/{part}")
    ]


def _expand(pattern: str, filesystem: Any) -> list[File] | None:
    """What a glob matches, with the files of the folders that it matches. None if it matches nothing."""
    pattern = os.path.expanduser(pattern)  # noqa: PTH111
    fixed_steps = len(list(takewhile(lambda step: not _WILDCARD.search(step), split_path(pattern))))
    matches = glob.glob(pattern, recursive=True)  # noqa: PTH207
    files: dict[str, File] = {}
    for match in sorted(matches):
        below = "/".join(split_path(match)[fixed_steps:])
        path = Path(match).absolute().as_posix()
        if Path(match).is_dir():
            files = {file.path: file for file in _walk(filesystem, path, match, below)} | files
        elif not _is_hidden(below):
            files[path] = File(filesystem, path, match, partition_of(below))
    return [files[path] for path in sorted(files)] if matches else None


def _is_hidden(relative: str) -> bool:
    """Spark and Hive keep their markers and unfinished work under such names: _SUCCESS, _temporary.

    Excel keeps ~$book.xlsx beside a workbook that is open.
    """
    return any(step.startswith((".", "~$")) or (step[0] == "_" and "=" not in step) for step in split_path(relative))


def _tables_among(files: list[File], note_suffixes: tuple[str, ...], asked_for: bool = False) -> list[File]:
    """Leave out the notes that lie among tables. A .txt file is one only by its name, or beside other formats."""
    suffixes = [split_suffix(file.path)[0] for file in files]
    formats = {READ_FORMATS.get(suffix, TEXT) for suffix in suffixes if suffix not in note_suffixes}
    if not asked_for and formats - {TEXT}:
        note_suffixes = (*note_suffixes, ".txt")
    tables = [
        file
        for file, suffix in zip(files, suffixes)
        if suffix not in note_suffixes and not _NOTE_NAMES.fullmatch(Path(file.path).name)
    ]
    return tables or files


class _Spool:
    """A temporary copy of a pipe, which is deleted with this object or at exit."""

    def __init__(self, source: str) -> None:
        self.source = source
        with tempfile.NamedTemporaryFile(delete=False) as copy:
            self.path = copy.name
            weakref.finalize(self, Path(copy.name).unlink, missing_ok=True)
            if source == STANDARD_STREAM:
                shutil.copyfileobj(sys.stdin.buffer, copy)
            else:
                with Path(source).open("rb") as pipe:
                    shutil.copyfileobj(pipe, copy)


def _spool(name: str, filesystem: Any) -> File:
    spool = _Spool(name)
    return File(filesystem, spool.path, "standard input" if name == STANDARD_STREAM else name, {}, spool)

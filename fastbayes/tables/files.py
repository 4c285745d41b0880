"""From a path, folder, glob or URI to the files that it names."""

import glob
import os
import shutil
import sys
import tempfile
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.fs

from ..errors import FastBayesError, InputError
from ..replacing import STANDARD_STREAM

PARQUET, ARROW, TEXT = "Parquet", "Arrow IPC", "text"
FORMATS = {
    **dict.fromkeys([".parquet", ".parq", ".pq"], PARQUET),
    **dict.fromkeys([".arrow", ".arrows", ".feather", ".ipc"], ARROW),
    **dict.fromkeys([".csv", ".tsv", ".tab"], TEXT),
}
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_MAGIC = {b"PAR1": PARQUET, b"ARRO": ARROW, b"\xff\xff\xff\xff": ARROW}
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


def split_suffix(path: str | os.PathLike[str]) -> tuple[str, str | None]:
    """A file's extension in lower case, and its compression."""
    name = Path(os.fspath(path).lower())
    codec = _CODECS.get(name.suffix)
    return (name.with_suffix("") if codec else name).suffix, codec


class File(NamedTuple):
    filesystem: Any
    path: str
    name: str  # for messages
    partition: dict[str, str | None]  # the values of Hive's key=value folders
    spool: Any = None  # a temporary copy of a pipe, deleted with this record

    def open(self) -> pa.NativeFile:
        return self.filesystem.open_input_file(self.path)

    def open_stream(self) -> pa.NativeFile:
        return self.filesystem.open_input_stream(self.path, compression=split_suffix(self.path)[1])

    def format(self) -> str:
        """By its extension or, without a known one, by its first bytes."""
        with self.reading("a table"), self.open_stream() as stream:
            head = stream.read(4)
        if not head:
            raise InputError(f"The file {self.name} is empty.")
        if head == b"PK\x03\x04":
            raise InputError(f"{self.name} is a zip archive, such as a workbook or a model, not a table file.")
        return _MAGIC.get(head) or FORMATS.get(split_suffix(self.path)[0], TEXT)

    @contextmanager
    def reading(self, kind: str) -> Iterator[None]:
        try:
            yield
        except FastBayesError:
            raise
        except (pa.ArrowException, OSError, UnicodeError) as error:
            if isinstance(error, OSError) and error.errno:
                raise InputError(f"Cannot read {self.name}: {os.strerror(error.errno)}.") from error
            detail = " ".join(str(error).split())[:200]
            raise InputError(f"Cannot read {self.name} as {kind}; it may be cut off or damaged: {detail}") from error


def list_files(name: str, filesystem: Any = None) -> list[File]:
    """The files that a name stands for, in the order of their paths."""
    path = name
    try:
        if filesystem is None and "://" in name:
            filesystem, path = pa.fs.FileSystem.from_uri(name)
        elif filesystem is None:
            filesystem, local = pa.fs.LocalFileSystem(), Path(name).expanduser()
            path = local.absolute().as_posix()
            if name == STANDARD_STREAM or local.is_fifo() or local.is_char_device():
                return [_spool(name, filesystem)]
            if not local.exists() and (matches := sorted(glob.glob(str(local), recursive=True))):  # noqa: PTH207
                paths = [(Path(match).absolute().as_posix(), match) for match in matches if Path(match).is_file()]
                fixed = os.path.dirname(name.split("*")[0])  # noqa: PTH120
                files = [File(filesystem, *both, _partition(both[1].removeprefix(fixed))) for both in paths]
                return _visible(files, name, [Path(match).name for _, match in paths])
        kind = filesystem.get_file_info(path).type
        if kind == pa.fs.FileType.NotFound:
            raise InputError(f"There is no file {name}.")
        if kind != pa.fs.FileType.Directory:
            return [File(filesystem, path, name, {})]
        found = filesystem.get_file_info(pa.fs.FileSelector(path, recursive=True))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"Cannot read {name}: {error}") from error
    root = path.rstrip("/") + "/"
    inside = sorted(entry.path.removeprefix(root) for entry in found if entry.is_file)
    files = [File(filesystem, root + part, f"{name.rstrip('/')}/{part}", _partition(part)) for part in inside]
    return _visible(files, name, inside)


def _visible(files: list[File], name: str, parts: list[str]) -> list[File]:
    """Leave out markers such as _SUCCESS, and notes that lie among tables."""
    files = [
        file
        for file, part in zip(files, parts)
        if not any(step[0] == "." or (step[0] == "_" and "=" not in step) for step in part.split("/"))
    ]
    if not files:
        raise InputError(f"There are no table files in {name}.")
    notes = (".md", ".txt", ".json", ".crc", ".log", ".yaml", ".yml", ".fbm")
    return [file for file in files if split_suffix(file.path)[0] not in notes] or files


def _partition(relative: str) -> dict[str, str | None]:
    pairs = (folder.split("=", 1) for folder in PurePosixPath(relative).parent.parts if "=" in folder)
    return {unquote(key): None if value == _HIVE_NULL else unquote(value) for key, value in pairs}


def _spool(name: str, filesystem: Any) -> File:
    """A pipe can be read only once, and a text file may need a second reading."""
    with tempfile.NamedTemporaryFile(delete=False) as spool:
        weakref.finalize(spool, Path(spool.name).unlink, missing_ok=True)  # at exit at the latest
        if name == STANDARD_STREAM:
            shutil.copyfileobj(sys.stdin.buffer, spool)
        else:
            with Path(name).open("rb") as pipe:
                shutil.copyfileobj(pipe, spool)
    return File(filesystem, spool.name, "standard input" if name == STANDARD_STREAM else name, {}, spool)


def partition_columns(files: list[File]) -> dict[str, pa.Array]:
    """For each key of the Hive folders, its value for each file: whole numbers if all are, else text."""
    columns = {}
    for key in dict.fromkeys(key for file in files for key in file.partition):
        values = [file.partition.get(key) for file in files]
        whole = all(value is None or _is_whole(value) for value in values)
        columns[key] = pa.array(values, pa.string()).cast(pa.int64() if whole else pa.string())
    return columns


def _is_whole(text: str) -> bool:
    return text.removeprefix("-").isdecimal() and len(text) < 19 and str(int(text)) == text

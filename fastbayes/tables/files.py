"""A file on any file system, and its format."""

import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from ..errors import FastBayesError, InputError, quote

# The formats, as messages name them.
PARQUET = "Parquet"
ARROW = "Arrow IPC"
TEXT = "text"
JSON_LINES = "JSON lines"
WORKBOOK = "a workbook"
FORMATS = {  # that are written too
    **dict.fromkeys([".parquet", ".parq", ".pq"], PARQUET),
    **dict.fromkeys([".arrow", ".arrows", ".feather", ".ipc"], ARROW),
    **dict.fromkeys([".csv", ".tsv", ".tab"], TEXT),
}
READ_FORMATS = {
    **FORMATS,
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], JSON_LINES),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], WORKBOOK),
}
_CODECS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_MAGIC = {b"PAR1": PARQUET, b"ARRO": ARROW, b"\xff\xff\xff\xff": ARROW}
_ZIP = b"PK\x03\x04"
_OFFICE = b"\xd0\xcf\x11\xe0"
_OTHER_CODECS = (".deflate", ".snappy", ".lz4", ".lzo", ".br")
_OTHER_FORMAT_ADVICE = "Unpack it, or save its table as Parquet or CSV."
_OTHER_FORMATS = {
    _ZIP: "a zip archive, such as a model, or a workbook without the extension .xlsx",
    _OFFICE: "an Office document, such as an old workbook without the extension .xls",
    b"PARE": "encrypted Parquet",
    b"FEA1": "Feather version 1",
    b"Obj\x01": "Avro",
    b"\x1f\x8b": "compressed by gzip without the extension .gz",
    b"\x28\xb5\x2f\xfd": "compressed by zstd without the extension .zst",
    b"\xfd7zX": "compressed by xz",
}


def split_suffix(path: str | os.PathLike[str]) -> tuple[str, str | None]:
    """A file's extension in lower case, and its compression."""
    name = Path(os.fspath(path).lower())
    codec = _CODECS.get(name.suffix)
    if codec:
        name = name.with_suffix("")
    return name.suffix, codec


class File(NamedTuple):
    """One file of a table, on one of pyarrow's file systems."""

    filesystem: Any
    path: str
    name: str  # for messages
    partition: dict[str, str | None]  # the values of Hive's key=value folders
    spool: Any = None  # for a pipe: what keeps its temporary copy in being

    @property
    def local_path(self) -> str | None:
        """None if it is on another file system. For a pipe, the name of the pipe."""
        if self.spool is not None:
            return self.spool.source
        return self.path if self.filesystem.type_name == "local" else None

    def open(self) -> pa.NativeFile:
        return self.filesystem.open_input_file(self.path)

    def open_stream(self) -> pa.NativeFile:
        return self.filesystem.open_input_stream(self.path, compression=split_suffix(self.path)[1])

    def version(self) -> tuple[int, int | None]:
        """Its size, and when it was last changed."""
        with self.reading("a table"):
            info = self.filesystem.get_file_info(self.path)
        return info.size or 0, info.mtime_ns

    def format(self) -> str | None:
        """By its first bytes or, without a known signature, by its extension. None if it is empty."""
        suffix, codec = split_suffix(self.path)
        with self.reading("a table"):
            with self.filesystem.open_input_stream(self.path, compression=None) as stream:
                head = stream.read(4)
            if codec and head not in _MAGIC:  # Parquet that is compressed within may be named .gz all the same
                with self.open_stream() as stream:
                    head = stream.read(4)
        named = READ_FORMATS.get(suffix, TEXT)
        if named == WORKBOOK:
            if head in (_ZIP, _OFFICE):
                return WORKBOOK
            named = TEXT  # many programs export text under the name .xls, so that Excel opens it
        for signature, other in _OTHER_FORMATS.items():
            if head.startswith(signature):
                raise InputError(f"{self.name} is {other}, not a table file that can be read. {_OTHER_FORMAT_ADVICE}")
        if suffix in _OTHER_CODECS and head not in _MAGIC:
            raise InputError(f"{self.name} is compressed as {suffix}, which is not read. {_OTHER_FORMAT_ADVICE}")
        if not head:
            return None
        return _MAGIC.get(head) or named

    def reading(self, kind: str) -> AbstractContextManager[None]:
        return reading(self.name, kind)


@contextmanager
def reading(name: str, kind: str) -> Iterator[None]:
    """Turn Arrow's errors into ours, which name the source. Only what may be damage is called so."""
    try:
        yield
    except FastBayesError, MemoryError:
        raise
    except (pa.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"Cannot read {name}: {os.strerror(error.errno)}.") from error
        detail = " ".join(str(error).split())[:200]
        if isinstance(error, pa.ArrowNotImplementedError) or "not yet implemented" in detail.lower():
            raise InputError(f"{name} holds something that pyarrow {pa.__version__} cannot read: {detail}") from error
        raise InputError(f"Cannot read {name} as {kind}; it may be cut off or damaged: {detail}") from error


def local_paths(files: Iterable[File]) -> list[str]:
    """Of those that are on this machine."""
    return [file.local_path for file in files if file.local_path]


def refuse_absent_column(column: str, file: str) -> InputError:
    return InputError(f"There is no column {quote(column)} in {file}, though other files have it.")

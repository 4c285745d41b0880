"""The model file: a zip archive of one JSON document and the arrays to which it refers.

Nothing in it is code. Members are stored without compression, so loading needs no more memory than the
file's size.
"""

import json
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ..atomic_write import PathLike, atomic_write
from ..errors import InputError
from ..version import __version__

FORMAT_VERSION = 1
_FORMAT = "fastbayes model"
_DOCUMENT = "model.json"
_DTYPES = {"f": "<f8", "i": "<i8", "u": "<i8"}


class Damaged(Exception):
    """A model file's content breaks the rules of its format."""


def require(condition: Any, what: str) -> None:
    if not condition:
        raise Damaged(f"{what} is not valid")


def write_archive(path: PathLike, kind: str, content: Mapping[str, Any]) -> None:
    members: list[bytes] = []
    document = {"format": _FORMAT, "version": FORMAT_VERSION, "written_by": __version__, "kind": kind}
    text = json.dumps(document | {"content": _pack(content, members)}, allow_nan=False)
    with atomic_write(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, data in [
            (_DOCUMENT, text.encode()),
            *((f"arrays/{n}", data) for n, data in enumerate(members)),
        ]:
            archive.writestr(zipfile.ZipInfo(name), data)


def _pack(value: Any, members: list[bytes]) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and np.isfinite(value)):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in _DTYPES:
        members.append(value.astype(dtype := _DTYPES[value.dtype.kind]).tobytes())
        return {"$": "numbers", "member": len(members) - 1, "dtype": dtype, "shape": value.shape}
    if isinstance(value, pa.Array):
        stream, batch = pa.BufferOutputStream(), pa.record_batch([value], ["values"])
        with pa.ipc.new_stream(stream, batch.schema) as writer:
            writer.write_batch(batch)
        members.append(stream.getvalue().to_pybytes())
        return {"$": "values", "member": len(members) - 1}
    if hasattr(value, "items"):
        if all(isinstance(key, str) and key != "$" for key, _ in value.items()):
            return {key: _pack(item, members) for key, item in value.items()}
        return {"$": "pairs", "pairs": _pack(list(value.items()), members)}
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [_pack(item, members) for item in value]
    return _pack(pa.array([value]), members) | {"$": "value"}


def read_archive(path: PathLike) -> tuple[str, dict[str, Any]]:
    """The kind of model, and its content. The content's structure is for that kind to check."""
    with zipfile.ZipFile(Path(path).expanduser()) as archive:
        require(all(entry.compress_type == zipfile.ZIP_STORED for entry in archive.infolist()), "its compression")
        document = json.loads(archive.read(_DOCUMENT))
        require(document["format"] == _FORMAT and document["version"] >= 1, "its header")
        if document["version"] > FORMAT_VERSION:
            raise InputError(
                f"{path} has model format {document['version']}, from a newer fastbayes; version {__version__} "
                f"reads formats up to {FORMAT_VERSION}. Upgrade fastbayes."
            )
        unread = set(archive.namelist())

        def member(number: int) -> bytes:
            unread.remove(name := f"arrays/{number}")  # once each, or a small file could fill memory
            return archive.read(name)

        return document["kind"], _unpack(document["content"], member)


def _unpack(value: Any, member: Any) -> Any:
    if isinstance(value, list):
        return [_unpack(item, member) for item in value]
    if not isinstance(value, dict):
        return value
    match value.get("$"):
        case None:
            return {key: _unpack(item, member) for key, item in value.items()}
        case "pairs":
            return dict(_unpack(value["pairs"], member))
        case "numbers":
            require(value["dtype"] in _DTYPES.values(), "an array's type")
            return np.frombuffer(member(value["member"]), value["dtype"]).reshape(value["shape"]).copy()
        case "values" | "value":
            data = member(value["member"])
            batch = pa.ipc.open_stream(data).read_next_batch()
            batch.validate(full=True)
            values = batch.column(0)
            flat = not pa.types.is_nested(values.type) and not pa.types.is_dictionary(values.type)
            require(flat and not values.null_count and len(values) <= 8 * len(data), "a list of values")
            return values if value["$"] == "values" else values[0].as_py()
    raise Damaged("it holds an unknown kind of value")

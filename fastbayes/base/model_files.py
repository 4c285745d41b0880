"""The model file: a zip archive of one JSON document and the arrays to which it refers.

Nothing in it is code. Members are stored without compression, so loading needs no more memory than the
file's size.
"""

import json
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from ..atomic_write import PathLike, atomic_write
from ..errors import InputError
from ..version import __version__

FORMAT_VERSION = 2
_FORMAT = "fastbayes model"
_DOCUMENT = "model.json"
_DTYPES = {"f": "<f8", "i": "<i8", "u": "<i8"}
_MARK = "$"  # the key of an object that stands for something that JSON lacks

Content = dict[str, Any]


class Damaged(Exception):
    """A model file's content breaks the rules of its format."""


def require(condition: object, what: str) -> None:
    if not condition:
        raise Damaged(f"{what} is not valid")


class Saveable:
    """A model that goes into a model file. Its class is listed in `registry.py`."""

    def save(self, path: PathLike) -> None:
        """Write a model file, which `fastbayes.load` opens.

        Parameters
        ----------
        path : str or path
            Where to write it. The usual extension is ``.fbm``. A failure leaves an earlier file as it was.

        Examples
        --------
        >>> import fastbayes as fb
        >>> fb.NaiveBayes().fit({"sky": ["sun", "rain"], "play": ["yes", "no"]}, "play").save("play.fbm")
        >>> fb.load("play.fbm").target_
        'play'
        """
        write_model_file(path, type(self).__name__, self._saved_content())

    def _saved_content(self) -> Content:
        """The model's own content, and any that its family adds."""
        return self._content()

    def _content(self) -> Content:
        """Plain values, NumPy arrays and Arrow arrays, in lists and dicts."""
        raise NotImplementedError

    @classmethod
    def _from_content(cls, content: Content) -> Self:
        """Kernels trust what is loaded, so this checks every shape and range."""
        raise NotImplementedError

    @classmethod
    def _upgraded(cls, content: Content, version: int) -> Content:
        """The content of an earlier format, as the present one has it."""
        return content


class ModelFile(NamedTuple):
    kind: str  # the name of the model's class
    version: int
    content: Content  # its structure is for that class to check


def write_model_file(path: PathLike, kind: str, content: Content) -> None:
    members: list[bytes] = []
    document = {
        "format": _FORMAT,
        "version": FORMAT_VERSION,
        "written_by": __version__,
        "kind": kind,
        "content": _pack(content, members),
    }
    text = json.dumps(document, allow_nan=False)
    with atomic_write(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_DOCUMENT), text.encode())
        for number, data in enumerate(members):
            archive.writestr(zipfile.ZipInfo(f"arrays/{number}"), data)


def _pack(value: Any, members: list[bytes]) -> Any:
    """The value as JSON has it. Arrays are added to `members`."""
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, str | int) or (isinstance(value, float) and np.isfinite(value)):
        return value
    if isinstance(value, np.ndarray) and value.dtype.kind in _DTYPES:
        dtype = _DTYPES[value.dtype.kind]
        members.append(value.astype(dtype).tobytes())
        return {_MARK: "numbers", "member": len(members) - 1, "dtype": dtype, "shape": value.shape}
    if isinstance(value, pa.Array):
        members.append(_as_stream(value))
        return {_MARK: "values", "member": len(members) - 1}
    if hasattr(value, "items"):
        if all(isinstance(key, str) and key != _MARK for key, _ in value.items()):
            return {key: _pack(item, members) for key, item in value.items()}
        return {_MARK: "pairs", "pairs": _pack(list(value.items()), members)}
    if isinstance(value, Iterable) and not isinstance(value, bytes):
        return [_pack(item, members) for item in value]
    return _pack(pa.array([value]), members) | {_MARK: "value"}


def _as_stream(values: pa.Array) -> bytes:
    stream = pa.BufferOutputStream()
    batch = pa.record_batch([values], ["values"])
    with pa.ipc.new_stream(stream, batch.schema) as writer:
        writer.write_batch(batch)
    return stream.getvalue().to_pybytes()


def read_model_file(path: PathLike) -> ModelFile:
    with zipfile.ZipFile(Path(path).expanduser()) as archive:
        require(all(entry.compress_type == zipfile.ZIP_STORED for entry in archive.infolist()), "its compression")
        document = json.loads(archive.read(_DOCUMENT))
        version = document["version"]
        require(document["format"] == _FORMAT and version >= 1, "its header")
        if version > FORMAT_VERSION:
            raise InputError(
                f"{path} has model format {version}, from a newer fastbayes; version {__version__} "
                f"reads formats up to {FORMAT_VERSION}. Upgrade fastbayes."
            )
        unread = set(archive.namelist())

        def read_member(number: int) -> bytes:
            name = f"arrays/{number}"
            unread.remove(name)  # once each, or a small file could fill memory
            return archive.read(name)

        return ModelFile(document["kind"], version, _unpack(document["content"], read_member))


def _unpack(value: Any, read_member: Callable[[int], bytes]) -> Any:
    if isinstance(value, list):
        return [_unpack(item, read_member) for item in value]
    if not isinstance(value, dict):
        return value
    match value.get(_MARK):
        case None:
            return {key: _unpack(item, read_member) for key, item in value.items()}
        case "pairs":
            return dict(_unpack(value["pairs"], read_member))
        case "numbers":
            require(value["dtype"] in _DTYPES.values(), "an array's type")
            return np.frombuffer(read_member(value["member"]), value["dtype"]).reshape(value["shape"]).copy()
        case "values":
            return _from_stream(read_member(value["member"]))
        case "value":
            return _from_stream(read_member(value["member"]))[0].as_py()
    raise Damaged("it holds an unknown kind of value")


def _from_stream(data: bytes) -> pa.Array:
    batch = pa.ipc.open_stream(data).read_next_batch()
    batch.validate(full=True)
    values = batch.column(0)
    is_flat = not pa.types.is_nested(values.type) and not pa.types.is_dictionary(values.type)
    require(is_flat and not values.null_count and len(values) <= 8 * len(data), "a list of values")
    return values

"""Other programs' network files, chosen by extension."""

import gzip
import warnings
import zlib
from pathlib import Path

from ...atomic_write import PathLike, atomic_write
from ...errors import FastBayesError, FastBayesWarning, InputError, TooLargeError, list_some, quote
from ..definition import Definition
from . import bif, hugin, uai, xdsl, xmlbif

MOST_BYTES = 2**28
_FORMATS = {
    ".bif": bif,
    ".xmlbif": xmlbif,
    ".bifxml": xmlbif,
    ".xml": xmlbif,
    ".net": hugin,
    ".xdsl": xdsl,
    ".uai": uai,
}


def _suffix(path: PathLike) -> str:
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def is_network_file(path: PathLike) -> bool:
    return _suffix(path) in _FORMATS


def check_writable_format(path: PathLike) -> None:
    if not is_network_file(path) and Path(path).suffix.lower() != ".fbm":
        raise InputError(f"Cannot tell the format of {path}. End its name with one of {', '.join(_FORMATS)} or .fbm.")


def read_network(path: PathLike, encoding: str | None) -> Definition:
    content, module = _read_bytes(path), _FORMATS[_suffix(path)]
    try:
        if not content.strip():
            raise InputError("The file is empty.")
        if module in (xmlbif, xdsl) or (module is bif and content.lstrip(b"\xef\xbb\xbf \t\r\n")[:1] == b"<"):
            return (xdsl if module is xdsl else xmlbif).read(content, encoding)  # some programs call XMLBIF .bif
        return module.read(_decode(content, encoding))
    except FastBayesError as error:
        raise type(error)(f"Cannot read {path}. {error}") from None


def _read_bytes(path: PathLike) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            content = (gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file).read(MOST_BYTES + 1)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"Cannot read {path}; it may be cut off or damaged: {error}.") from None
    if len(content) > MOST_BYTES:
        raise TooLargeError(f"{path} holds more than {MOST_BYTES >> 20} MiB of text, the limit for a network file.")
    return content


def _decode(content: bytes, encoding: str | None) -> str:
    """Bytes that do not decode are refused later, and only in a label: comments often hold them."""
    try:
        text = content.decode(encoding or "utf-8", "surrogateescape").removeprefix("\ufeff")
    except LookupError:
        raise InputError(f"There is no text encoding called {quote(encoding)}.") from None
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"It is not {encoding or 'UTF-8'} text. Name its encoding, such as utf-16, with that option.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def write_network(definition: Definition, path: PathLike) -> None:
    content = _FORMATS[_suffix(path)].write(definition).encode()
    if binned := list(definition.cuts):
        message = f"{path} cannot hold the cut points of {list_some(binned)}, only the bins' names. A .fbm file can."
        warnings.warn(message, FastBayesWarning, stacklevel=3)
    with atomic_write(path) as temporary:
        temporary.write_bytes(gzip.compress(content, 6, mtime=0) if Path(path).suffix.lower() == ".gz" else content)

"""Write a file so that a failure leaves the earlier one whole."""

import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError

PathLike = str | os.PathLike[str]
STANDARD_STREAM = "-"


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """Yield a temporary path, whose content goes to `path` (or standard output) if the block succeeds."""
    try:
        target = Path(path).expanduser()
        if path == STANDARD_STREAM or (target.exists() and not target.is_file() and not target.is_dir()):
            with tempfile.TemporaryDirectory() as folder:  # a pipe or a device cannot be renamed over
                yield (spool := Path(folder, "output"))
                _pour(spool, path)
            return
        check_writable(path)
        target = target.resolve()
        temporary = target.with_name(f".{target.name[:64]}.{secrets.token_hex(4)}.tmp")
        temporary.touch(exist_ok=False)
        try:
            if target.exists():
                shutil.copymode(target, temporary)
            yield temporary
            temporary.replace(target)
        finally:
            temporary.unlink(missing_ok=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Cannot write {path}: {os.strerror(error.errno) if error.errno else error}.") from error


def check_writable(path: PathLike) -> None:
    """Refuse a path that cannot become a file, before the work of filling it."""
    target = Path(path).expanduser().resolve()
    if target.is_dir():
        raise InputError(f"Cannot write {path}: it is a folder.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {Path(path).parent}.")
    if target.exists() and not os.access(target, os.W_OK):
        raise InputError(f"Cannot write {path}: it is read-only.")


def check_not_among(path: PathLike, inputs: Iterable[PathLike]) -> None:
    target = Path(path).expanduser()
    if target.is_file() and any(target.samefile(Path(source).expanduser()) for source in inputs):
        raise InputError(f"The output {path} is also an input. Choose another name.")


def _pour(spool: Path, path: PathLike) -> None:
    with spool.open("rb") as source:
        if path == STANDARD_STREAM:
            sys.stdout.flush()
            shutil.copyfileobj(source, sys.stdout.buffer)
            sys.stdout.buffer.flush()
        else:
            with Path(path).open("wb") as device:
                shutil.copyfileobj(source, device)

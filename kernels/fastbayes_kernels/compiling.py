"""The compile policy of every kernel."""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they need no reference counts. Full fastmath would break tests for NaN.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}


def _digest_of_sources() -> str:
    digest = hashlib.sha256(repr(numba.config.BOUNDSCHECK).encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:12]


_DIGEST = _digest_of_sources()


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and cache on disk wherever a folder is writable."""
    # Numba names a cache file after the function and watches only that function's own source file.
    # With the digest in the name, a changed callee in another file cannot give a stale kernel.
    function.__qualname__ += f"_{_DIGEST}"
    dispatcher = numba.njit(no_cfunc_wrapper=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):
        dispatcher.enable_caching()
    return cast(Function, dispatcher)


def subroutine(function: Function) -> Function:
    """Compile a function that only kernels call. It has no Python entry point, which compiles sooner."""
    return cast(Function, numba.extending.register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(function))

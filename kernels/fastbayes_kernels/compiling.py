"""The compile policy of every kernel. With `NUMBA_DISABLE_JIT=1`, kernels run as plain Python instead."""

import contextlib
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba

INTERPRETED = bool(numba.config.DISABLE_JIT)
if INTERPRETED:
    from .interpreting.calls import interpreted

# Kernels allocate nothing, so they need no reference counts. Full fastmath would break tests for NaN.
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}


def digest_of_sources(folder: Path) -> str:
    """A short name that changes with any Python file in or under a folder, and with bounds checking."""
    digest = hashlib.sha256(repr(numba.config.BOUNDSCHECK).encode())
    for source in sorted(folder.rglob("*.py")):
        digest.update(source.read_bytes())
    return digest.hexdigest()[:12]


_DIGEST = digest_of_sources(Path(__file__).parent)


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first call, release the GIL, and cache on disk wherever a folder is writable."""
    if INTERPRETED:
        return cast(Function, interpreted(function))
    # Numba names a cache file after the function and watches only that function's own source file.
    # With the digest in the name, a changed callee in another file cannot give a stale kernel.
    function.__qualname__ += f"_{_DIGEST}"
    dispatcher = numba.njit(no_cfunc_wrapper=True, **_OPTIONS)(function)
    with contextlib.suppress(RuntimeError):
        dispatcher.enable_caching()
    return cast(Function, dispatcher)


def subroutine[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile a function that only kernels call. It has no Python entry point, which compiles sooner.

    Since nothing counts references, it cannot return an array, other than one that it was given.
    """
    if INTERPRETED:
        return cast(Function, interpreted(function))
    return cast(Function, numba.extending.register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(function))


def inlined[Function: Callable[..., Any]](function: Function) -> Function:
    """A subroutine that is always merged into its caller. It costs no call, but its code is optimised twice."""
    if INTERPRETED:
        return cast(Function, interpreted(function))
    register = numba.extending.register_jitable(no_cfunc_wrapper=True, forceinline=True, **_OPTIONS)
    return cast(Function, register(function))


def expanded[Function: Callable[..., Any]](function: Function) -> Function:
    """A named piece of a kernel, which is written into its caller before either is typed.

    The machine code is that of one long function. Unlike an `inlined` one, its loops are not unrolled twice,
    and it may return a window.
    """
    if INTERPRETED:
        return cast(Function, interpreted(function))
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))

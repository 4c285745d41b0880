"""Call a kernel's own code, with numbers, arrays and globals that behave as they do in compiled code."""

import functools
import math
import threading
from collections.abc import Callable
from enum import Enum
from types import FunctionType
from typing import Any

import numpy as np

from .arrays import as_element
from .numbers import BUILTINS, MATH, NUMPY


class _CallStack(threading.local):
    """For each call in progress on this thread, the scratch that must live until it returns."""

    def __init__(self) -> None:
        self.frames: list[list[np.ndarray]] = []


_stack = _CallStack()


def keep_until_return(memory: np.ndarray) -> None:
    """Keep memory alive as the stack of the current call would, though only its address may be in use."""
    if _stack.frames:
        _stack.frames[-1].append(memory)


def _convert_nested(convert: Callable[[Any], Any], value: Any) -> Any:
    """Convert a value, or each member of a tuple or a named tuple."""
    if not isinstance(value, tuple):
        return convert(value)
    return tuple.__new__(type(value), [_convert_nested(convert, member) for member in value])


def _as_result(value: Any) -> Any:
    return value.item() if isinstance(value, np.number | np.bool_) else value


def _as_constant(value: Any) -> Any:
    if value is np:
        return NUMPY
    if value is math:
        return MATH
    if isinstance(value, Enum) or not isinstance(value, float | np.generic | np.ndarray):
        return value
    return as_element(value)


def _with_kernel_constants(function: Any) -> Callable[..., Any]:
    """The same code over a converted copy of its globals and literals. Like Numba, it reads them once."""
    names = dict(BUILTINS)
    for name, value in function.__globals__.items():
        names[name] = _as_constant(value)
    literals = tuple(_as_constant(literal) for literal in function.__code__.co_consts)
    code = function.__code__.replace(co_consts=literals)
    return FunctionType(code, names, function.__name__, function.__defaults__, function.__closure__)


def interpreted(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel or a subroutine as plain Python. It returns what the compiled one would, and raises no warning."""
    converted = functools.cache(lambda: _with_kernel_constants(function))

    @functools.wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        called_from_kernel = bool(_stack.frames)
        _stack.frames.append([])
        try:
            if called_from_kernel:
                return converted()(*arguments, **keywords)
            arguments = _convert_nested(as_element, arguments)
            keywords = {name: _convert_nested(as_element, value) for name, value in keywords.items()}
            with np.errstate(all="ignore"):
                return _convert_nested(_as_result, converted()(*arguments, **keywords))
        finally:
            _stack.frames.pop()

    return call

"""Arrays and records that behave as they do in compiled code."""

from typing import Any

import numpy as np

from .numbers import as_number, cast

_LONGEST_SHOWN = 2**32


class KernelRecord:
    """One element of a structured array, whose fields are attributes.

    NumPy's own `record` would hide the fields that share a name with an attribute of arrays, such as `base`.
    """

    def __init__(self, fields: np.void) -> None:
        vars(self)["_fields"] = fields

    def __getitem__(self, name: str) -> Any:
        return as_element(self._fields[name])

    def __setitem__(self, name: str, value: Any) -> None:
        self._fields[name] = cast(value, self._fields.dtype[name].base)

    def __getattr__(self, name: str) -> Any:
        if name not in self._fields.dtype.fields:
            raise AttributeError(name)
        return self[name]

    __setattr__ = __setitem__

    def __repr__(self) -> str:
        return repr(dict(zip(self._fields.dtype.names, self._fields.item())))


class KernelArray(np.ndarray):
    """A view whose elements are a kernel's numbers or records, and in which a stored integer wraps around."""

    def __getitem__(self, index: Any) -> Any:
        return as_element(super().__getitem__(index))

    def __setitem__(self, index: Any, value: Any) -> None:
        if isinstance(value, KernelRecord):
            value = value._fields
        elif self.dtype.kind in "iu":
            value = cast(value, self.dtype)
        super().__setitem__(index, value)

    def __getattr__(self, name: str) -> Any:
        if name not in (self.dtype.names or ()):
            raise AttributeError(name)
        return self[name]

    def __repr__(self) -> str:
        # Some arrays are given a length that only stands for "enough". Showing their end would crash a debugger.
        if self.size > _LONGEST_SHOWN:
            return f"<unbounded array of {self.dtype}>"
        return repr(np.asarray(self))

    __str__ = __repr__


def as_element(value: Any) -> Any:
    """An array, a record or a number as a kernel sees it."""
    if isinstance(value, np.ndarray):
        return value.view(KernelArray)
    if isinstance(value, np.void):
        return KernelRecord(value)
    return as_number(value)

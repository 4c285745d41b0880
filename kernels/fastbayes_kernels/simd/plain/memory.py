"""Raw memory, through ctypes."""

import ctypes
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ...arrays import CACHE_LINE
from ...interpreting.arrays import KernelArray
from ...interpreting.calls import keep_until_return

_RUBBISH = 0xA5  # fills new scratch, so that a kernel that counts on zeros goes wrong here too


def scratch(size: int, dtype: Any) -> np.ndarray:
    """An uninitialised array of constant size, on a cache line of the calling function's stack."""
    length = size * np.dtype(dtype).itemsize
    room = np.full(length + CACHE_LINE, _RUBBISH, np.uint8)
    keep_until_return(room)
    first = -address_of(room) % CACHE_LINE
    return room[first : first + length].view(np.dtype(dtype)).view(KernelArray)


def array_at(address: int, size: int, dtype: Any) -> np.ndarray:
    """The `size` elements that start at an address, as an array."""
    if size == 0:
        return np.empty(0, dtype).view(KernelArray)
    length = int(size) * np.dtype(dtype).itemsize
    memory: Any = (ctypes.c_char * length).from_address(int(address))
    return np.frombuffer(memory, dtype).view(KernelArray)


def address_of(array: np.ndarray) -> np.int64:
    """The address of an array's first element."""
    return np.int64(array.ctypes.data)


def read(address: int, dtype: Any) -> Any:
    """The value at an address, which need not be aligned."""
    return array_at(address, 1, dtype)[0]


def bits_of(value: float) -> np.int64:
    """A float64's bits, as a signed integer."""
    return np.float64(value).view(np.int64)


def prefetch(address: int) -> None:
    """Ask for the cache line at an address. Any address is safe, and no result depends on it."""


def window(array: np.ndarray, first: int, size: int) -> np.ndarray:
    """`size` elements of an array's memory from `first` on, as if the array were flat."""
    first = int(first)
    end = first + int(size)
    if not 0 <= first <= end <= array.size:
        raise IndexError(f"Elements {first} to {end} do not lie within an array of {array.size}.")
    whole = np.asarray(array)
    flat = whole.reshape(-1) if whole.flags.c_contiguous else as_strided(whole, (whole.size,), (whole.itemsize,))
    return flat[first:end].view(KernelArray)

"""The values that a categorical column or a class can take, and how data is matched to them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Codes, Floats
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING, UNKNOWN

from ..errors import InputError, quote
from ..threads import kept_property
from .cells import decoded, is_number, is_text
from .cut_texts import abridge_cut, bin_labels, brief_labels, write_cut
from .dictionaries import is_many, places_among
from .matching import Matcher

_WIDEST_WINDOW = 2**16
_MOST_SPAN_PER_STATE = 8  # in a window that is wider still
_LARGEST_IN_WINDOW = 2**30  # a kernel subtracts in 32 bits


class Window(NamedTuple):
    """Whole-number states, laid out so that a kernel finds a cell's code by subtraction."""

    base: int
    span: int
    lookup: Codes | None  # needed unless the states are consecutive and in order


class States:
    """Distinct values of one Arrow type. Code FIRST_CODE + i stands for values[i]."""

    def __init__(self, values: Sequence[Any], dtype: pa.DataType) -> None:
        self.values = values
        self.type = dtype

    @classmethod
    def from_arrow(cls, values: pa.Array) -> States:
        return cls(values.to_pylist(), values.type)

    def __len__(self) -> int:
        return len(self.values)

    def __reduce__(self) -> tuple[Any, ...]:
        return States, (self.values, self.type)

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.values)

    @cached_property
    def arrow(self) -> pa.Array:
        return pa.array(self.values, self.type)

    @cached_property
    def numpy(self) -> np.ndarray:
        if pa.types.is_integer(self.type) or pa.types.is_floating(self.type) or self.type == pa.bool_():
            return np.array(self.values, self.type.to_pandas_dtype())
        return np.array(self.values, object)

    @cached_property
    def number_range(self) -> tuple[float, float] | None:
        """Of the numbers that it stands for, as far as that is known."""
        if not self.values or not is_number(self.type):
            return None
        return float(min(self.values)), float(max(self.values))

    @kept_property
    def window(self) -> Window | None:
        """None unless the states are whole numbers that lie close together."""
        if not (pa.types.is_integer(self.type) or pa.types.is_floating(self.type)) or not self.values:
            return None
        low = min(self.values)
        high = max(self.values)
        if not -_LARGEST_IN_WINDOW < low <= high < _LARGEST_IN_WINDOW:
            return None
        widest = max(_WIDEST_WINDOW, _MOST_SPAN_PER_STATE * len(self))
        if high - low >= widest or any(value % 1 for value in self.values):
            return None
        base = int(low)
        span = int(high - low) + 1
        if list(self.values) == list(range(base, base + span)):
            return Window(base, span, None)
        lookup = np.full(FIRST_CODE + span, UNKNOWN, np.uint32)
        lookup[MISSING] = MISSING
        lookup[np.array(self.values, np.int64) - base + FIRST_CODE] = np.arange(len(self)) + FIRST_CODE
        return Window(base, span, lookup)

    @cached_property
    def _recent(self) -> dict[frozenset[str], tuple[pa.Array, Codes]]:
        """For each set of markers, the last dictionary and its lookup. Batches often bring the same one."""
        return {}

    def lookup(self, dictionary: pa.Array, markers: frozenset[str]) -> Codes:
        """From the codes of a dictionary's indices to the codes of these states."""
        recent = self._recent.get(markers)
        if recent is not None and recent[0].equals(dictionary):
            return recent[1]
        many = is_many(dictionary, self.type, len(self))
        if many and (dictionary.type == self.type or (is_text(dictionary.type) and is_text(self.type))):
            codes = places_among(dictionary, decoded(self.arrow)) + FIRST_CODE
            inexact = np.flatnonzero(codes < FIRST_CODE)
            codes[inexact] = [self._code_of(value, markers) for value in dictionary.take(inexact).to_pylist()]
            lookup = np.append([MISSING, UNKNOWN], codes).astype(np.uint32)
        else:
            exact = self.matcher.exact
            listed = [
                FIRST_CODE + exact[value] if value in exact else self._code_of(value, markers)
                for value in dictionary.to_pylist()
            ]
            lookup = np.array([MISSING, UNKNOWN, *listed], np.uint32)
        self._recent[markers] = dictionary, lookup
        return lookup

    def _code_of(self, value: Any, markers: frozenset[str]) -> int:
        if value is None or value != value:
            return MISSING
        place = self.matcher.find(value)
        if place is not None:
            return FIRST_CODE + place
        return MISSING if markers and str(value).strip().lower() in markers else UNKNOWN


class Bins(States):
    """States that are ranges of a number. A value equal to a cut falls in the lower bin; the end bins are open.

    Cuts are written exactly. With `is_abridged`, those that only differ from a round number in their tail are not.
    """

    type = pa.string()

    def __init__(self, cuts: Floats, dates: bool = False, is_abridged: bool = False) -> None:
        self.cuts = np.array(cuts, float)
        self.dates = dates
        self.is_abridged = is_abridged
        if self.cuts.ndim != 1 or not (np.isfinite(self.cuts).all() and (np.diff(self.cuts) > 0).all()):
            raise InputError(f"Cut points must be finite numbers in rising order, not {quote(cuts)}.")

    @classmethod
    def of_checked(cls, cuts: Floats, dates: bool, is_abridged: bool) -> Bins:
        """For cuts that were chosen from data. Checking them would take a small fit a tenth longer."""
        bins = object.__new__(cls)
        bins.cuts = cuts
        bins.dates = dates
        bins.is_abridged = is_abridged
        return bins

    def __len__(self) -> int:
        return len(self.cuts) + 1

    @cached_property
    def _shown_cuts(self) -> list[float]:
        cuts = self.cuts.tolist()
        shown = [abridge_cut(cut, self.dates) for cut in cuts] if self.is_abridged else cuts
        return shown if len(set(shown)) == len(shown) else cuts

    @cached_property
    def written_cuts(self) -> list[str]:
        return [write_cut(cut, self.dates) for cut in self._shown_cuts]

    @cached_property
    def values(self) -> Sequence[str]:  # type: ignore[override]
        return bin_labels(self.cuts.tolist(), self._shown_cuts, self.dates)

    @cached_property
    def matcher(self) -> Matcher:
        """A bin also answers to its brief label, which users may have kept as evidence."""
        return Matcher(self.values, aliases=brief_labels(self.cuts.tolist(), self.dates))

    def __reduce__(self) -> tuple[Any, ...]:
        return Bins, (self.cuts, self.dates, self.is_abridged)

    @cached_property
    def number_range(self) -> tuple[float, float] | None:
        """The end bins are open, so only the size of the largest cut is known."""
        largest = float(abs(self.cuts).max(initial=0))
        return (-largest, largest) if largest else None

    @kept_property
    def same_codes(self) -> Codes:
        """The lookup for a column whose numbers are codes already."""
        return np.append([MISSING, UNKNOWN], np.arange(FIRST_CODE + len(self))).astype(np.uint32)

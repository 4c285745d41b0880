"""Match the names and values in data to those of a model."""

import re
import unicodedata
import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import cached_property
from numbers import Integral
from typing import Any

from ..errors import FastBayesWarning, InputError, quote, suggest

_MOST_COMPARED = 50_000
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,4})?", re.ASCII)
_CODE = re.compile(r"0\d")
_THOUSANDS = re.compile(r"[1-9]\d{0,2},\d{3}$")  # not to be taken for a decimal comma
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d", re.ASCII)
TRUTHS = dict.fromkeys(["true", "t", "yes", "y", "1"], True) | dict.fromkeys(["false", "f", "no", "n", "0"], False)
_ESCAPE = re.compile(r"^'(?=[-=+@\t\r])")  # how a CSV file keeps a would-be formula as text


def fold(value: Any) -> str:
    """A value as text, without what varies between exports: outer spaces, letter case, Unicode form."""
    text = value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value)
    return unicodedata.normalize("NFKC", _ESCAPE.sub("", text.strip())).casefold().strip()


def _as_truth(value: Any) -> Hashable:
    text = fold(value)
    return TRUTHS.get(text, text)


def _as_moment(value: Any) -> Hashable:
    """Dates and times as ISO 8601 has them are equal whatever their precision and zone."""
    text = fold(value).upper()
    if not _MOMENT.match(text):
        return text
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return text
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _as_number(value: Any) -> Hashable:
    text = fold(value)
    if _NUMBER.fullmatch(text) and not _THOUSANDS.match(text.lstrip("+-")):
        return Decimal(text.replace(",", "."))
    return text


def _as_number_unless_code(value: Any) -> Hashable:
    return fold(value) if isinstance(value, str) and _CODE.match(value.strip()) else _as_number(value)


def warn_of_lookalikes(columns: Iterable[tuple[str, Sequence[Any]]]) -> None:
    """Training keeps "yes" and "Yes" apart, since they may differ on purpose. Often they do not."""
    for name, values in columns:
        if not values or not isinstance(values[0], str) or len(values) > _MOST_COMPARED:
            continue
        first_by_fold: dict[str, str] = {}
        for value in values:
            first = first_by_fold.setdefault(fold(value), value)
            if first != value:
                message = (
                    f"Column {quote(name)} has both {quote(first)} and {quote(value)}, which differ only in "
                    "letter case, spaces or Unicode form. They are kept apart; make them equal if they are one."
                )
                warnings.warn(message, FastBayesWarning, stacklevel=4)
                break


class Matcher:
    """Finds a value among known ones: exactly, or else uniquely once folded. 1.0 matches 1.

    Text with leading zeros is a code: "01" matches the number 1, but not the text "1". A boolean matches the words
    from which other programs make one, such as yes and no. `aliases` gives each known value a second name.
    """

    def __init__(self, known: Sequence[Any], aliases: Sequence[Any] = ()) -> None:
        self.known = known
        self._aliases = Matcher(aliases) if aliases else None
        self._by_key: dict[Callable[[Any], Hashable], dict[Hashable, int | None]] = {}

    @cached_property
    def exact(self) -> dict[Any, int]:
        """The place of each known value."""
        return dict(zip(self.known, range(len(self.known))))

    def find(self, value: Any) -> int | None:
        """The value's place among the known ones, or None if it matches none or several."""
        place = self.exact.get(value)
        if place is not None or not self.known:
            return place
        sides = value, self.known[0]
        both_text = all(isinstance(side, str) for side in sides)
        keys: list[Callable[[Any], Hashable]] = [fold, _as_number_unless_code if both_text else _as_number]
        if any(isinstance(side, bool) for side in sides):
            keys.append(_as_truth)
        if any(isinstance(side, date) for side in sides):
            keys.append(_as_moment)
        for key in keys:
            index = self._index(key)
            wanted = key(value)
            if wanted in index:
                return index[wanted]
        return None if self._aliases is None else self._aliases.find(value)

    def _index(self, key: Callable[[Any], Hashable]) -> dict[Hashable, int | None]:
        """The place of each known value by its key; None for a key that several share."""
        if key not in self._by_key:
            index: dict[Hashable, int | None] = {}
            for place, known in enumerate(map(key, self.known)):
                index[known] = None if known in index else place
            self._by_key[key] = index
        return self._by_key[key]


def by_name(options: Mapping[str | int, Any], names: Sequence[str], option: str) -> dict[str, Any]:
    """Options keyed by a column's name or position, keyed by its name as the model spells it."""
    matcher = Matcher(names)
    named = {}
    for key, value in options.items():
        place = matcher.find(str(key))
        if place is None and isinstance(key, Integral) and -len(names) <= key < len(names):
            place = int(key)
        if place is None:
            raise InputError(f"There is no column {quote(key)} for the {option} option. {suggest(key, names)}")
        named[names[place]] = value
    return named

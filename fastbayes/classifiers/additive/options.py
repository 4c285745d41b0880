"""The additive classifier's arguments, checked."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, NamedTuple, get_args

import pyarrow as pa

from fastbayes_kernels.additive.cells import MOST_AXES

from ...arguments import as_list, items_of, key_for
from ...errors import InputError, quote
from ...features.kinds import FINE, TEXT, ColumnOptions, CutPoints, check_kinds
from ...features.schema import Schema
from ...tables.cells import is_number
from ...tables.matching import by_name
from ...tables.states import Bins
from ...tables.types import ByColumn, ColumnKey

AdditiveKind = Literal["categorical", "text", "number", "date"]
AdditiveKinds = ByColumn[AdditiveKind | CutPoints]
Interactions = Literal["auto", "none"] | Sequence[Sequence[ColumnKey]] | None
Monotone = ByColumn[Literal[-1, 0, 1]]


class AdditiveOptions(NamedTuple):
    columns: ColumnOptions
    interactions: list[list[ColumnKey]] | None  # none if the fit is to find them
    monotone: dict[ColumnKey, int]
    seed: int


def read_options(
    interactions: object, monotone: object, ignore: object, kinds: object, seed: object
) -> AdditiveOptions:
    columns = ColumnOptions(FINE, check_kinds(kinds, get_args(AdditiveKind)), as_list(ignore))
    return AdditiveOptions(columns, _check_interactions(interactions), _check_monotone(monotone), key_for(seed))


def _check_interactions(given: object) -> list[list[ColumnKey]] | None:
    if isinstance(given, str) and given == "auto":
        return None
    if given is None or (isinstance(given, str | int) and given in ("none", 0)):
        return []
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"interactions must be 'auto', 'none' or a list of pairs of columns, not {quote(given)}.")
    listed = [as_list(columns) for columns in given]
    for columns in listed:
        if not 2 <= len(columns) <= MOST_AXES:
            raise InputError(f"interactions lists pairs or triples, as in [('a', 'b')], but has {quote(columns)}.")
    return listed


def _check_monotone(given: object) -> dict[ColumnKey, int]:
    signs = dict(items_of(given, "monotone"))
    for name, sign in signs.items():
        if isinstance(sign, str) or sign not in (-1, 0, 1):
            raise InputError(f"monotone gives each column 1 or -1, but gives {quote(name)} {quote(sign)}.")
    return {name: int(sign) for name, sign in signs.items() if sign}


def _tabled_columns(schema: Schema) -> dict[str, int]:
    """The number of each feature other than free text."""
    names = [name for name, feature in schema.features.items() if feature.kind != TEXT]
    return {name: column for column, name in enumerate(names)}


def listed_interactions(options: AdditiveOptions, schema: Schema) -> list[tuple[int, ...]] | None:
    """By the numbers of their columns. One is dropped if a column of it does not vary in these rows."""
    if options.interactions is None:
        return None
    columns = _tabled_columns(schema)
    listed = []
    for keys in options.interactions:
        names = list(by_name(dict.fromkeys(keys), schema.inputs, "interactions"))
        if len(names) < len(keys):
            raise InputError(f"The interaction {quote(keys)} names a column twice.")
        for name in names:
            reason = schema.left_out.get(name, "free text")
            if name not in columns and reason not in ("constant", "empty"):
                raise InputError(f"Column {quote(name)} cannot be in an interaction, since it is {_in_words(reason)}.")
        if all(name in columns for name in names):
            listed.append(tuple(sorted(columns[name] for name in names)))
    return list(dict.fromkeys(listed))


def _in_words(reason: str) -> str:
    return "taken for an identifier; give it a kind to use it" if reason == "identifier" else reason


def monotone_signs(options: AdditiveOptions, schema: Schema) -> Mapping[int, int]:
    """By the numbers of their columns. A column that is left out has no effect, which is monotone."""
    if options.monotone and len(schema.classes) > 2:
        raise InputError(f"monotone needs two classes, but the target has {len(schema.classes):,}.")
    columns = _tabled_columns(schema)
    signs = {}
    for name, sign in by_name(options.monotone, schema.inputs, "monotone").items():
        if name in schema.left_out:
            continue
        states = schema.features[name].states
        assert states is not None
        if not isinstance(states, Bins) and not (len(states) <= 2 and _has_order(states.type)):
            raise InputError(f"monotone needs numbers, dates or booleans, but column {quote(name)} is categorical.")
        signs[columns[name]] = sign
    return signs


def _has_order(dtype: pa.DataType) -> bool:
    return is_number(dtype) or dtype == pa.bool_()

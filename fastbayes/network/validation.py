"""Check a network's states and tables."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats

from ..errors import InputError, TooLargeError, quote
from ..tables.states import States

MOST_VARIABLES = 20_000
MOST_ENTRIES = 2**27  # in all of a network's tables: 1 GiB
MOST_PARENTS = 31
ROUNDING = 1.5e-3  # how far a row may miss one: three times 0.333 is rounding, and 0.99 is a mistake
_EXACT = 1e-13


def check_states(name: str, given: Any) -> States:
    if isinstance(given, States):
        return given
    if isinstance(given, str | set | frozenset) or not isinstance(given, Iterable):
        raise InputError(f"The states of {quote(name)} must be a list, not {quote(given)}.")
    arrow: Any = given if isinstance(given, pa.Array) else None
    values = [v.item() if isinstance(v, np.generic) else v for v in given] if arrow is None else arrow.to_pylist()
    if not values:
        raise InputError(f"Variable {quote(name)} has no states.")
    try:
        dtype = pa.string() if all(isinstance(value, str) for value in values) else pa.array(values).type
    except (pa.ArrowException, OverflowError, TypeError):
        dtype = None
    if dtype is None or pa.types.is_nested(dtype) or any(value is None or value != value for value in values):
        raise InputError(f"The states of {quote(name)} must be plain values of one type, not {quote(values)}.")
    if len(set(values)) < len(values):
        repeated = Counter(values).most_common(1)[0][0]
        raise InputError(f"Variable {quote(name)} has the state {quote(repeated)} twice.")
    return States(values, dtype if arrow is None else arrow.type)


def table_shape(name: str, parents: Sequence[str], states: Mapping[str, Any]) -> tuple[int, ...]:
    """The shape of a variable's table, unless it is too large to allocate."""
    for variable in (*parents, name):
        if variable not in states:
            role = f", a parent of {quote(name)}," if variable != name else ""
            raise InputError(f"Variable {quote(variable)}{role} has no declared states.")
    shape = tuple(len(states[variable]) for variable in (*parents, name))
    if math.prod(shape) > MOST_ENTRIES or len(parents) > MOST_PARENTS:
        raise TooLargeError(
            f"The table of {quote(name)} would have {math.prod(shape):,} entries, for {len(parents)} parents. The "
            f"limits are {MOST_ENTRIES:,} entries and {MOST_PARENTS} parents. Give it fewer parents or states."
        )
    return shape


def check_total(variables: int, entries: int) -> None:
    if variables > MOST_VARIABLES or entries > MOST_ENTRIES:
        raise TooLargeError(
            f"The network has at least {variables:,} variables and {entries:,} table entries. The limits are "
            f"{MOST_VARIABLES:,} and {MOST_ENTRIES:,}. Split it, or give variables fewer parents or states."
        )


def describe_row(parents: Sequence[str], states: Mapping[str, Sequence[Any]], row: int) -> str:
    chosen = np.unravel_index(row, [len(states[parent]) for parent in parents])
    return ", ".join(f"{parent} = {states[parent][int(state)]}" for parent, state in zip(parents, chosen))


def fill_table(out: Floats, given: Any, name: str, parents: Sequence[str], states: Mapping[str, Sequence[Any]]) -> None:
    """Copy a table into `out`, correcting rows for rounding. It may also come with one row for each configuration."""
    try:
        table = np.asarray(given, float)
    except (TypeError, ValueError):
        raise InputError(f"The table of {quote(name)} must be an array of numbers, not {quote(given)}.") from None
    rows = out.reshape(-1, out.shape[-1])
    if table.shape not in (out.shape, rows.shape):
        axes = ", ".join([*parents, name])
        raise InputError(f"The table of {quote(name)} has the shape {table.shape}, but needs {out.shape}: {axes}.")
    rows[:] = table.reshape(rows.shape)
    with np.errstate(all="ignore"):
        sums = rows.sum(axis=1)
    error = abs(sums - 1)
    if not (error.max() <= ROUNDING and rows.min() >= 0):
        row = int(((error <= ROUNDING) & (rows.min(axis=1) >= 0)).argmin())
        where = f" given {describe_row(parents, states, row)}" if parents else ""
        fault = f"sum to {sums[row]:.9g}, not to one" if rows[row].min() >= 0 else "must be numbers, zero or more"
        raise InputError(f"The probabilities of {quote(name)}{where} {fault}: {quote(rows[row, :20].tolist())}.")
    if error.max() > _EXACT:
        rows /= np.where(error > _EXACT, sums, 1.0)[:, None]

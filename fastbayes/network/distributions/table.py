"""A full table of conditional probabilities."""

import numpy as np
from numpy.typing import ArrayLike

from fastbayes_kernels.arrays import Floats

from ...errors import InputError, quote
from ..validation import ROUNDING, describe_row
from .distribution import Distribution, Family

_EXACT = 1e-13  # a row that misses one by less is kept to the last bit
_MOST_QUOTED = 20


class ConditionalTable(Distribution):
    """probabilities: with an axis for each parent and then the variable, or with a row for each configuration."""

    def __init__(self, probabilities: ArrayLike) -> None:
        self.probabilities = probabilities

    def compile(self, family: Family, table: Floats) -> ConditionalTable:
        given = self._as_array(family.name)
        rows = table.reshape(-1, table.shape[-1])
        if given.shape not in (table.shape, rows.shape):
            axes = ", ".join([*family.parents, family.name])
            raise InputError(
                f"The table of {quote(family.name)} has the shape {given.shape}, but needs {table.shape}: {axes}."
            )
        rows[:] = given.reshape(rows.shape)
        _correct_rounding(rows, family)
        return ConditionalTable(table)

    def _as_array(self, name: str) -> Floats:
        try:
            return np.asarray(self.probabilities, float)
        except TypeError, ValueError:
            raise InputError(
                f"The table of {quote(name)} must be an array of numbers, not {quote(self.probabilities)}."
            ) from None


def as_distribution(given: ArrayLike | Distribution) -> Distribution:
    return given if isinstance(given, Distribution) else ConditionalTable(given)


def _correct_rounding(rows: Floats, family: Family) -> None:
    """Rescale the rows that nearly sum to one, and refuse any other that does not."""
    with np.errstate(all="ignore"):
        sums = rows.sum(axis=1)
    errors = abs(sums - 1)
    largest_error = errors.max()
    if not (largest_error <= ROUNDING and rows.min() >= 0):  # written so, since NaN fails both
        is_valid = (errors <= ROUNDING) & (rows.min(axis=1) >= 0)
        raise _refuse_row(rows, int(is_valid.argmin()), sums, family)
    if largest_error > _EXACT:
        rows /= np.where(errors > _EXACT, sums, 1.0)[:, None]


def _refuse_row(rows: Floats, row: int, sums: Floats, family: Family) -> InputError:
    where = ""
    if family.parents:
        values = {parent: family.states[parent].values for parent in family.parents}
        where = f" given {describe_row(family.parents, values, row)}"
    fault = f"sum to {sums[row]:.9g}, not to one" if rows[row].min() >= 0 else "must be numbers, zero or more"
    shown = quote(rows[row, :_MOST_QUOTED].tolist())
    return InputError(f"The probabilities of {quote(family.name)}{where} {fault}: {shown}.")

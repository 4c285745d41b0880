"""Turn attributes and classes into a network's inputs and targets."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING

from ...errors import InputError, TooLargeError, quote, suggest
from ...tables.states import Bins, States
from ...tables.types import Label
from .rows import WeightedRows, commonest

ValueCodes = Sequence[Label] | Mapping[Label, float]  # a column's values in order, or the code of each

MOST_INPUTS = 10_000
_MOST_INDICATORS = 40  # rarer values of a column all look alike to the network
# The paper's codes keep clear of the flat ends of a unit's curve.
_LOWEST_CODE = 0.2
_HIGHEST_CODE = 0.8
_GAP_CODE = 0.5


class Coding(NamedTuple):
    tables: list[Floats]  # for each attribute, (its codes, its inputs)
    targets: Floats  # (the codes of the class, outputs)

    @property
    def starts(self) -> Integers:
        """Where each attribute's inputs start, and where the last end."""
        widths = [table.shape[1] for table in self.tables]
        return np.cumsum([0, *widths])

    def inputs(self, codes: np.ndarray) -> Floats:
        """From codes (attributes or more, rows) to (rows, inputs)."""
        return np.hstack([table.take(column, axis=0) for table, column in zip(self.tables, codes)])


def default_coding(attributes: Sequence[States], classes: int, rows: WeightedRows) -> Coding:
    """Centred indicators, which know no order of categories; and ranks, which know no units.

    A gap is zero in those, and has an indicator of its own in a column that has gaps.
    """
    tables = []
    for attribute, states in enumerate(attributes):
        by_code = rows.code_counts(attribute, len(states))
        counts = by_code[FIRST_CODE:]
        shares = counts / (counts.sum() or 1)
        inputs = _ranks(shares) if isinstance(states, Bins) else _indicators(counts)
        table = _with_gaps(inputs - shares @ inputs, 0.0)
        if by_code[MISSING]:
            is_gap = np.arange(len(table)) < FIRST_CODE
            table = np.column_stack([table, is_gap - by_code[MISSING] / by_code.sum()])
        tables.append(table)

    width = sum(table.shape[1] for table in tables)
    if width > MOST_INPUTS:
        raise TooLargeError(f"The columns would need {width:,} inputs; the limit is {MOST_INPUTS:,}. Ignore some.")
    return Coding(tables, _with_gaps(_one_hot(classes), 0.0))


def _ranks(shares: Floats) -> Floats:
    """(bins, 1), from 0 to 2. Half of a rank is among the bins and half among the rows, so a rare tail has room."""
    widths = (shares + 1 / len(shares)) / 2
    middles = widths.cumsum() - widths / 2
    return 2 * middles[:, None]


def _indicators(counts: Floats) -> Floats:
    """(states, the commonest of them)."""
    if len(counts) <= _MOST_INDICATORS:
        return _one_hot(len(counts))
    is_state = np.arange(len(counts))[:, None] == commonest(counts, _MOST_INDICATORS)
    return is_state.astype(float)


def _one_hot(states: int) -> Floats:
    """Two states need only one indicator."""
    indicators = np.eye(states)
    return indicators[:, 1:] if states == 2 else indicators


def original_coding(variables: Mapping[str, States], codes: np.ndarray, given: Mapping[str, ValueCodes]) -> Coding:
    """One input for each attribute, and one output for the class, which is the last variable."""
    tables = []
    for (name, states), column in zip(variables.items(), codes):
        if name in given:
            signals = _given_codes(name, states, given[name])
        elif isinstance(states, Bins) and len(states) > 2:
            signals = _codes_in_proportion(states.cuts)
        else:
            signals = _codes_by_first_appearance(column, len(states))
        tables.append(_with_gaps(signals[:, None], _GAP_CODE))
    return Coding(tables[:-1], tables[-1])


def _even_codes(count: int) -> Floats:
    return np.linspace(_LOWEST_CODE, _HIGHEST_CODE, count)


def _codes_in_proportion(cuts: Floats) -> Floats:
    """To the middle of each bin. An end bin counts as being as wide as its neighbour."""
    lowest = 2 * cuts[0] - cuts[1]
    highest = 2 * cuts[-1] - cuts[-2]
    edges = np.r_[lowest, cuts, highest]
    middles = edges[:-1] / 2 + edges[1:] / 2
    return np.interp(middles, middles[[0, -1]], [_LOWEST_CODE, _HIGHEST_CODE])


def _codes_by_first_appearance(column: np.ndarray, states: int) -> Floats:
    first_rows = np.arange(FIRST_CODE + states) + len(column)  # a state that never appears comes last
    present, first_appearances = np.unique(column, return_index=True)
    first_rows[present] = first_appearances
    ranks = first_rows[FIRST_CODE:].argsort().argsort()
    return _even_codes(states)[ranks]


def _given_codes(name: str, states: States, given: ValueCodes) -> Floats:
    pairs = given.items() if isinstance(given, Mapping) else zip(given, _even_codes(len(given)).tolist())
    codes = np.full(len(states), np.nan)
    for value, code in pairs:
        state = states.matcher.find(value)
        if state is None:
            raise InputError(
                f"The codes of {quote(name)} name {quote(value)}, which no row has. {suggest(value, states.values)}"
            )
        is_valid = isinstance(code, Real) and 0 <= float(code) <= 1
        codes[state] = code if is_valid else np.nan

    is_lacking = np.isnan(codes)
    if is_lacking.any():
        value = states.values[int(is_lacking.argmax())]
        raise InputError(f"The value {quote(value)} of {quote(name)} needs a code from 0 to 1.")
    return codes


def _with_gaps(table: Floats, gap: float) -> Floats:
    """From a row for each state to a row for each code."""
    return np.vstack([np.full((FIRST_CODE, table.shape[1]), gap), table])

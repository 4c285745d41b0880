"""Turn attributes and classes into a network's inputs and targets."""

from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.neural.jacobians import ROWS

from ...errors import InputError, TooLargeError, quote, suggest
from ...tables.states import Bins, States

MOST_INPUTS = 10_000
_MOST_INDICATORS = 40  # rarer values of a column look to the network like a gap


class Coding(NamedTuple):
    tables: list[Floats]  # for each attribute, (codes, its inputs)
    targets: Floats  # (codes of the class, outputs)

    @property
    def starts(self) -> Integers:
        """Of each attribute's inputs, and their end."""
        return np.cumsum([0, *(table.shape[1] for table in self.tables)])

    def inputs(self, codes: np.ndarray) -> Floats:
        """As (rows, inputs)."""
        return np.hstack([table.take(own, axis=0) for table, own in zip(self.tables, codes)])


def as_tiles(rows: Floats) -> Floats:
    """From (rows, columns) to (tiles, columns, ROWS), padded with zeros."""
    padded = np.zeros((-(-len(rows) // ROWS) * ROWS, rows.shape[1]))
    padded[: len(rows)] = rows
    return np.ascontiguousarray(padded.reshape(-1, ROWS, rows.shape[1]).transpose(0, 2, 1))


def _with_gaps(codes: Floats, gap: Any) -> Floats:
    return np.vstack([np.broadcast_to(gap, (FIRST_CODE, codes.shape[1])), codes])


def default_coding(states: list[States], codes: np.ndarray) -> Coding:
    """Centred indicators, which know no order of categories; and ranks, which know no units. A gap is zero."""
    tables = []
    for own, column in zip(states[:-1], codes):
        counts = np.bincount(column, minlength=FIRST_CODE + len(own))[FIRST_CODE:]
        shares = counts / max(1, counts.sum())
        if isinstance(own, Bins):  # half of the rank is among the distinct values, so that a rare tail has room
            spread = (shares + 1 / len(own)) / 2
            inputs = 2 * (spread.cumsum() - spread / 2)[:, None]
        else:
            kept = [1] if len(own) == 2 else np.sort(np.argsort(-counts, kind="stable")[:_MOST_INDICATORS])
            inputs = (np.arange(len(own))[:, None] == kept) * 1.0
        tables.append(_with_gaps(inputs - shares @ inputs, 0.0))
    if (width := sum(table.shape[1] for table in tables)) > MOST_INPUTS:
        raise TooLargeError(f"The columns would need {width:,} inputs; the limit is {MOST_INPUTS:,}. Ignore some.")
    classes = np.eye(len(states[-1]))
    return Coding(tables, _with_gaps(classes[:, 1:] if len(classes) == 2 else classes, 0.0))


def original_coding(states: Mapping[str, States], codes: np.ndarray, given: Mapping[str, Any]) -> Coding:
    """One code from 0.2 to 0.8 for each value: evenly by first appearance, or in proportion for a number."""
    tables = []
    for (name, own), column in zip(states.items(), codes):
        if name in given:
            signals = _given_codes(name, own, given[name])
        elif isinstance(own, Bins) and len(own) > 2:
            edges = np.r_[2 * own.cuts[0] - own.cuts[1], own.cuts, 2 * own.cuts[-1] - own.cuts[-2]]
            signals = np.interp(middles := edges[:-1] / 2 + edges[1:] / 2, middles[[0, -1]], [0.2, 0.8])
        else:
            first = np.arange(FIRST_CODE + len(own)) + len(column)
            present, places = np.unique(column, return_index=True)
            first[present] = places
            signals = np.linspace(0.2, 0.8, len(own))[first[FIRST_CODE:].argsort().argsort()]
        tables.append(_with_gaps(signals[:, None], 0.5))
    return Coding(tables[:-1], tables[-1])


def _given_codes(name: str, states: States, given: Any) -> Floats:
    pairs = given.items() if isinstance(given, Mapping) else zip(given, np.linspace(0.2, 0.8, len(given)).tolist())
    codes = np.full(len(states), np.nan)
    for value, code in pairs:
        if (place := states.matcher.find(value)) is None:
            raise InputError(
                f"The codes of {quote(name)} name {quote(value)}, which no row has. {suggest(value, states.values)}"
            )
        codes[place] = code if isinstance(code, Real) and 0 <= float(code) <= 1 else np.nan
    for place in np.flatnonzero(np.isnan(codes)).tolist():
        raise InputError(f"The value {quote(states.values[place])} of {quote(name)} needs a code from 0 to 1.")
    return codes

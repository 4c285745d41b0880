"""Entropy, mutual information and independence of sets of columns. Each uses the rows that have all of its columns."""

import math
from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.structure.chi_squared import chi_squared_tail

from ...arguments import as_list, check_share
from ...errors import InputError, list_some, quote
from ...features.discrete import discrete_options, discretise
from ...features.kinds import ColumnKeys, DiscreteKinds
from ...tables.types import TableLike
from .tabulating import MOST_FREEDOM, Tabulator

_ROUNDING = 1e-14  # nats; four entropies that should cancel may leave this much


class Independence(NamedTuple):
    """The verdict on two sets of columns. It is true if they count as independent.

    Attributes
    ----------
    independent : bool
        The verdict.
    information : float
        Their mutual information, in bits.
    statistic : float
        The G-test's statistic.
    degrees_of_freedom : int
        The test's degrees of freedom, which count every configuration of the given columns.
    p_value : float
        The test's p-value.
    rows : int
        The rows that have a value in all the columns.
    """

    independent: bool
    information: float
    statistic: float
    degrees_of_freedom: int
    p_value: float
    rows: int

    def __bool__(self) -> bool:
        return self.independent


class _JointCounts:
    """The rows of a table that have a value in all of some columns."""

    def __init__(self, data: TableLike, columns: Sequence[str], kinds: DiscreteKinds | None, bins: int) -> None:
        options = discrete_options(kinds, bins, columns=list(dict.fromkeys(columns)))
        source = discretise(data, options).rows
        rows = source.load()
        if not rows.codes.all():
            rows = rows.filter(rows.codes.all(axis=0))
        self._names = list(source.states)
        self._table = Tabulator(rows, source.sizes)
        self.rows = self._table.length
        if not self.rows:
            raise InputError(f"No row of {source.table.origin} has a value in all of {list_some(self._names)}.")

    def configurations(self, columns: Sequence[str]) -> int:
        return math.prod(self._table.listed_sizes[self._names.index(name)] for name in columns)

    def entropy(self, columns: Sequence[str]) -> float:
        """In nats."""
        variables = sorted({self._names.index(name) for name in columns})
        shares = self._table.groups(variables)["rows"] / self.rows
        return -math.fsum((shares * np.log(shares)).tolist())

    def information(self, one: list[str], other: list[str], given: list[str]) -> float:
        """In nats."""
        apart = [self.entropy(one + given), self.entropy(other + given)]
        together = [-self.entropy(one + other + given), -self.entropy(given)]
        nats = math.fsum(apart + together)
        return nats if nats > _ROUNDING else 0.0


def _names(columns: ColumnKeys | None) -> list[str]:
    """An array's columns are named by their positions."""
    return [f"x{column}" if isinstance(column, int) else column for column in as_list(columns)]


def _some_names(columns: ColumnKeys) -> list[str]:
    names = _names(columns)
    if not names:
        raise InputError("Name at least one column to measure.")
    return names


def nats_in_unit(base: float) -> float:
    if not isinstance(base, Real) or not 1 < float(base) < math.inf:
        raise InputError(f"The base must be a number above 1, not {quote(base)}.")
    return math.log(base)


def entropy(
    data: TableLike,
    columns: ColumnKeys,
    given: ColumnKeys | None = None,
    *,
    base: float = 2,
    kinds: DiscreteKinds | None = None,
    bins: int = 5,
) -> float:
    """H(columns | given), over the rows that have a value in all of them.

    Parameters
    ----------
    data : table
        A file, a folder, a DataFrame, an Arrow stream, a dict of columns or a 2-D array.
    columns : str or list of str
        One column, or several for their joint entropy.
    given : str or list of str, optional
        The columns to condition on.
    base : float
        The base of the logarithm. The default gives bits.
    kinds : dict, optional
        For single columns: "categorical", "quantile", "uniform", "number", "date" or a list of cut points.
    bins : int
        How many bins a numeric column gets.

    Returns
    -------
    float

    Examples
    --------
    >>> import fastbayes as fb
    >>> days = {"sky": ["sun", "sun", "rain", "rain"], "play": ["yes", "no", "no", "no"]}
    >>> fb.entropy(days, "sky")
    1.0
    >>> round(fb.entropy(days, "play", given="sky"), 3)
    0.5
    """
    conditions = _names(given)
    together = _some_names(columns) + conditions
    counts = _JointCounts(data, together, kinds, bins)
    nats = counts.entropy(together) - counts.entropy(conditions)
    return max(0.0, nats) / nats_in_unit(base)


def mutual_information(
    data: TableLike,
    one: ColumnKeys,
    other: ColumnKeys,
    given: ColumnKeys | None = None,
    *,
    base: float = 2,
    kinds: DiscreteKinds | None = None,
    bins: int = 5,
) -> float:
    """I(one; other | given), over the rows that have a value in all of them.

    Parameters
    ----------
    data : table
        A file, a folder, a DataFrame, an Arrow stream, a dict of columns or a 2-D array.
    one, other : str or list of str
        The two columns, or sets of columns.
    given : str or list of str, optional
        The columns to condition on.
    base : float
        The base of the logarithm. The default gives bits.
    kinds : dict, optional
        For single columns: "categorical", "quantile", "uniform", "number", "date" or a list of cut points.
    bins : int
        How many bins a numeric column gets.

    Returns
    -------
    float

    Examples
    --------
    >>> import fastbayes as fb
    >>> days = {"sky": ["sun", "sun", "rain", "rain"], "play": ["yes", "no", "no", "no"]}
    >>> round(fb.mutual_information(days, "sky", "play"), 3)
    0.311
    """
    first = _some_names(one)
    second = _some_names(other)
    conditions = _names(given)
    counts = _JointCounts(data, first + second + conditions, kinds, bins)
    return counts.information(first, second, conditions) / nats_in_unit(base)


def independent(
    data: TableLike,
    one: ColumnKeys,
    other: ColumnKeys,
    given: ColumnKeys | None = None,
    *,
    epsilon: float | None = None,
    significance: float = 0.05,
    kinds: DiscreteKinds | None = None,
    bins: int = 5,
) -> Independence:
    """Whether two columns are independent given others, over the rows that have a value in all of them.

    Parameters
    ----------
    data : table
        A file, a folder, a DataFrame, an Arrow stream, a dict of columns or a 2-D array.
    one, other : str or list of str
        The two columns, or sets of columns.
    given : str or list of str, optional
        The columns to condition on.
    epsilon : float, optional
        The columns count as independent if their mutual information is under this many bits.
    significance : float
        Without `epsilon`, they count as independent if the G-test's p-value is above this.
    kinds : dict, optional
        For single columns: "categorical", "quantile", "uniform", "number", "date" or a list of cut points.
    bins : int
        How many bins a numeric column gets.

    Returns
    -------
    Independence
        It is true or false, and holds the figures behind the verdict.

    Examples
    --------
    >>> import fastbayes as fb
    >>> days = {"sky": ["sun", "rain"] * 20, "play": ["yes", "no"] * 20, "wind": [0, 0, 1, 1] * 10}
    >>> bool(fb.independent(days, "sky", "play"))
    False
    >>> fb.independent(days, "sky", "wind").p_value
    1.0
    """
    first = _some_names(one)
    second = _some_names(other)
    conditions = _names(given)
    counts = _JointCounts(data, first + second + conditions, kinds, bins)
    nats = counts.information(first, second, conditions)
    bits = nats / math.log(2)
    statistic = 2 * counts.rows * nats
    freedom = (counts.configurations(first) - 1) * (counts.configurations(second) - 1)
    freedom *= counts.configurations(conditions)
    p_value = chi_squared_tail(statistic, float(min(freedom, MOST_FREEDOM)))
    if epsilon is None:
        verdict = p_value > check_share(significance, "significance")
    else:
        verdict = bits < check_share(epsilon, "epsilon", math.inf)
    return Independence(verdict, bits, statistic, freedom, p_value, counts.rows)

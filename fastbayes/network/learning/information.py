"""Entropy, mutual information and independence. Each measure uses the rows that have all of its columns.

Every function takes `kinds` and `bins`, which say how numbers become states.
"""

import math
from collections.abc import Sequence
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.structure.dependence import P_VALUE, ROWS, STATISTIC, chi_squared_tail

from ...arguments import as_list, check_share
from ...errors import InputError, list_some, quote
from ...features.discrete import discrete_options, discretise
from ...tables.opening import as_table
from ...tables.states import Bins
from ...threads import ordered_map
from ..graph import Names
from .tabulating import Tabulator


class Independence(NamedTuple):
    """True if the columns count as independent."""

    independent: bool
    information: float  # in bits
    statistic: float  # G
    degrees_of_freedom: int
    p_value: float
    rows: int

    def __bool__(self) -> bool:
        return self.independent


class InformationMatrix(NamedTuple):
    """`matrix["a", "b"]` is one pair's value. The diagonal holds entropies, and a pair never seen together is NaN."""

    names: list[str]
    values: Floats

    def __getitem__(self, pair: Any) -> Any:
        return (
            self.values[self.names.index(pair[0]), self.names.index(pair[1])].item()
            if isinstance(pair, tuple)
            else tuple(self)[pair]
        )

    def plot(self, path: Any = None) -> Any:
        from ...plots.matrix import draw_matrix

        return draw_matrix(self.names, self.values, path)


class _Measures:
    def __init__(self, data: Any, sets: Sequence[Names | None], kinds: Any, bins: int) -> None:
        listed = [[f"x{name}" if isinstance(name, int) else name for name in as_list(own)] for own in sets]
        if not all(listed[:-1]):
            raise InputError("Name at least one column to measure.")
        columns = list(dict.fromkeys(name for own in listed for name in own))
        source = discretise(data, discrete_options(kinds, bins, None, columns)).rows
        codes, names = source.load().codes, list(source.states)
        self.sets = [[names.index(name) for name in own] for own in listed]
        self.table = Tabulator(
            codes if codes.all() else codes.compress(codes.all(axis=0), axis=1), list(map(len, source.states.values()))
        )
        if not self.table.length:
            raise InputError(f"No row of {source.table.origin} has a value in all of {list_some(names)}.")

    def entropy(self, *chosen: int) -> float:
        """In nats, of these sets together."""
        shares = self.table.groups(sorted({at for own in chosen for at in self.sets[own]}))["rows"] / self.table.length
        return -math.fsum((shares * np.log(shares)).tolist())

    def information(self) -> float:
        nats = math.fsum([self.entropy(0, 2), self.entropy(1, 2), -self.entropy(0, 1, 2), -self.entropy(2)])
        return nats if nats > 1e-14 else 0.0


def _unit(base: float) -> float:
    if not isinstance(base, Real) or not 1 < float(base) < math.inf:
        raise InputError(f"The base must be a number above 1, not {quote(base)}.")
    return math.log(base)


def entropy(
    data: Any, columns: Names, given: Names | None = None, *, base: float = 2, kinds: Any = None, bins: int = 5
) -> float:
    """H(columns | given), in bits. Several columns give their joint entropy."""
    measures = _Measures(data, [columns, given], kinds, bins)
    return max(0.0, measures.entropy(0, 1) - measures.entropy(1)) / _unit(base)


def mutual_information(
    data: Any,
    one: Names,
    other: Names,
    given: Names | None = None,
    *,
    base: float = 2,
    kinds: Any = None,
    bins: int = 5,
) -> float:
    """I(one; other | given), in bits. Each is a column or a list of them."""
    return _Measures(data, [one, other, given], kinds, bins).information() / _unit(base)


def independent(
    data: Any,
    one: Names,
    other: Names,
    given: Names | None = None,
    *,
    epsilon: float | None = None,
    significance: float = 0.05,
    kinds: Any = None,
    bins: int = 5,
) -> Independence:
    """Whether I(one; other | given) is under `epsilon` bits or, without one, the G-test's p-value is above
    `significance`.
    """
    measures = _Measures(data, [one, other, given], kinds, bins)
    first, second, strata = (math.prod(measures.table.sizes[own].tolist()) for own in measures.sets)
    nats, rows, freedom = measures.information(), measures.table.length, (first - 1) * (second - 1) * strata
    p_value, bits = chi_squared_tail(2 * rows * nats, float(min(freedom, 10**200))), nats / math.log(2)
    verdict = (
        p_value > check_share(significance, "significance")
        if epsilon is None
        else bits < check_share(epsilon, "epsilon", math.inf)
    )
    return Independence(verdict, bits, 2 * rows * nats, freedom, p_value, rows)


def in_nats(tests: Floats) -> Floats:
    with np.errstate(invalid="ignore"):
        return tests[STATISTIC] / (2 * tests[ROWS])


def pairwise_information(table: Tabulator, count: int, given: Sequence[int] = ()) -> Floats:
    """In nats, between each two of the first `count` variables."""
    matrix = np.empty((count, count))
    for at, tests in enumerate(ordered_map(lambda at: table.test(at, range(at, count), given), range(count))):
        matrix[at, at:] = matrix[at:, at] = in_nats(tests)
    return matrix


def information_matrix(
    data: Any,
    columns: Names | None = None,
    given: Names | None = None,
    *,
    base: float = 2,
    ignore: Any = None,
    kinds: Any = None,
    bins: int = 5,
) -> InformationMatrix:
    """The mutual information of all pairs of columns, in bits. Identifiers and empty columns are left out."""
    conditions = as_list(given)
    chosen = None if columns is None else list(dict.fromkeys([*as_list(columns), *conditions]))
    source = discretise(data, discrete_options(kinds, bins, ignore, chosen)).rows
    listed = list(source.states)
    strata = [source.positions.index(at) for at in source.table.locate(conditions) if at in source.positions]
    if len(strata) < len(conditions):
        raise InputError(
            f"The given columns {list_some(conditions)} must have values, and be neither ignored nor identifiers."
        )
    order = [at for at in range(len(listed)) if at not in strata]
    codes, sizes = source.load().codes, [len(source.states[listed[at]]) for at in order + strata]
    table = Tabulator(codes[order + strata] if strata else codes, sizes)
    values = pairwise_information(table, len(order), range(len(order), len(listed))) / _unit(base)
    return InformationMatrix([listed[at] for at in order], values)


class Profile:
    """Every column's entropy, and what it tells of a target. Numbers are cut by MDL if the target is a class."""

    def __init__(self, data: Any, target: str | None, ignore: Any, kinds: Any, bins: int) -> None:
        table, is_class = as_table(data).rereadable(), False
        if target is not None:
            alone = discretise(table, discrete_options(kinds, bins, None, [target])).rows
            is_class = not isinstance(alone.states[target], Bins)
        schema, source = discretise(table, discrete_options(kinds, bins, ignore), target if is_class else None)
        self.names, self.left_out = list(source.states), dict(schema.left_out)
        self.target = None if target is None else table.names[table.locate([target])[0]]
        if self.target is not None and self.target not in self.names:
            raise InputError(f"The target {quote(target)} cannot be ignored.")
        self.table = Tabulator(source.load().codes, list(map(len, source.states.values())))

    def matrix(self) -> InformationMatrix:
        return InformationMatrix(self.names, pairwise_information(self.table, len(self.names)) / math.log(2))

    def columns(self) -> list[dict[str, Any]]:
        """With a target, the most informative come first."""
        columns: list[dict[str, Any]] = []
        for at, name in enumerate(self.names):
            own, size = self.table.test(at, [at], ()), self.table.sizes.item(at)
            missing, bits = self.table.length - int(own[ROWS, 0]), in_nats(own).item() / math.log(2)
            columns.append({"column": name, "states": size, "missing": missing, "entropy": bits})
        if self.target is None:
            return columns
        tests = self.table.test(at := self.names.index(self.target), range(len(self.names)), ())
        for column, bits, p_value in zip(columns, np.nan_to_num(in_nats(tests)) / math.log(2), tests[P_VALUE]):
            column |= {"information": bits, "share": bits / (columns[at]["entropy"] or 1), "p_value": p_value}
        return sorted(columns, key=lambda column: (column["column"] != self.target, -column["information"]))

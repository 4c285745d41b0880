"""The mutual information between the columns of a whole table. Each pair uses the rows that have both."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, NotRequired, TypedDict

import numpy as np

from fastbayes_kernels.arrays import Floats

from ...arguments import as_list
from ...atomic_write import PathLike
from ...errors import InputError, list_some, quote
from ...features.discrete import CodedTable, discrete_options, discretise
from ...features.kinds import ColumnKeys, DiscreteKinds
from ...tables.opening import as_table
from ...tables.states import Bins
from ...tables.table import Table
from ...tables.types import TableLike
from .entropies import nats_in_unit
from .tabulating import Tabulator, in_nats

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_NATS_IN_BIT = math.log(2)


class InformationMatrix(NamedTuple):
    """The mutual information of every pair of columns. ``matrix["a", "b"]`` is one pair's.

    Attributes
    ----------
    names : list of str
        The columns.
    values : array of shape (columns, columns)
        The diagonal holds entropies. A pair that no row has in full gets NaN.
    """

    names: list[str]
    values: Floats

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, tuple):
            return tuple(self)[key]
        one, other = key
        return self.values.item(self.names.index(one), self.names.index(other))

    def plot(self, path: PathLike | None = None) -> "Figure":
        """Draw the matrix as a heat map.

        Parameters
        ----------
        path : str or path, optional
            Where to save the picture, as .svg, .png or .pdf.

        Returns
        -------
        matplotlib.figure.Figure

        Examples
        --------
        >>> import fastbayes as fb
        >>> figure = fb.information_matrix({"sky": ["sun", "rain"], "play": ["yes", "no"]}).plot("pairs.svg")
        """
        from ...plots.matrix import draw_matrix

        return draw_matrix(self.names, self.values, path)


def information_matrix(
    data: TableLike,
    columns: str | Sequence[str] | None = None,
    given: str | Sequence[str] | None = None,
    *,
    base: float = 2,
    ignore: ColumnKeys | None = None,
    kinds: DiscreteKinds | None = None,
    bins: int = 5,
) -> InformationMatrix:
    """The mutual information of all pairs of columns, each over the rows that have both.

    Parameters
    ----------
    data : table
        A file, a folder, a DataFrame, an Arrow stream, a dict of columns or a 2-D array.
    columns : list of str, optional
        The columns to measure. By default they are all but identifiers and empty columns.
    given : str or list of str, optional
        The columns to condition on.
    base : float
        The base of the logarithm. The default gives bits.
    ignore : list of str or int, optional
        Columns to leave out, by name or position.
    kinds : dict, optional
        For single columns: "categorical", "quantile", "uniform", "number", "date" or a list of cut points.
    bins : int
        How many bins a numeric column gets.

    Returns
    -------
    InformationMatrix

    Examples
    --------
    >>> import fastbayes as fb
    >>> days = {"sky": ["sun", "sun", "rain", "rain"], "play": ["yes", "no", "no", "no"]}
    >>> round(fb.information_matrix(days)["sky", "play"], 3)
    0.311
    """
    unit = nats_in_unit(base)
    conditions = as_list(given)
    chosen = None if columns is None else list(dict.fromkeys([*as_list(columns), *conditions]))
    source = discretise(data, discrete_options(kinds, bins, ignore, chosen)).rows
    strata = _locate_conditions(source, conditions)
    names = list(source.states)
    measured = [variable for variable in range(len(names)) if variable not in strata]

    order = measured + strata
    rows = source.load()
    if strata:
        rows = rows._replace(codes=rows.codes[order])
    sizes = source.sizes
    table = Tabulator(rows, [sizes[variable] for variable in order])
    nats = table.pairwise_information(len(measured), range(len(measured), len(names)))
    return InformationMatrix([names[variable] for variable in measured], nats / unit)


def _locate_conditions(source: CodedTable, conditions: Sequence[str]) -> list[int]:
    """Their places among the variables."""
    positions = source.table.locate(conditions)
    if not set(positions) <= set(source.positions):
        raise InputError(
            f"The given columns {list_some(conditions)} must have values, and be neither ignored nor identifiers."
        )
    return [source.positions.index(position) for position in positions]


class ColumnInformation(TypedDict):
    """In bits. The last three are there if there is a target."""

    column: str
    states: int
    missing: int
    entropy: float
    information: NotRequired[float]  # about the target
    share: NotRequired[float]  # of the target's entropy
    p_value: NotRequired[float]


class Profile:
    """Every column's entropy, and what it tells of a target. Numbers are cut by MDL if the target is a class."""

    def __init__(
        self, data: TableLike, target: str | None, ignore: ColumnKeys | None, kinds: DiscreteKinds | None, bins: int
    ) -> None:
        table = as_table(data).rereadable()
        is_class = target is not None and not _is_binned(table, target, kinds, bins)
        schema, source = discretise(table, discrete_options(kinds, bins, ignore), target if is_class else None)
        self.names = list(source.states)
        self.left_out = dict(schema.left_out)
        self.target = None
        if target is not None:
            (position,) = table.locate([target])
            self.target = table.names[position]
            if self.target not in self.names:
                raise InputError(f"The target {quote(target)} cannot be ignored.")
        self._table = Tabulator(source.load(), source.sizes)

    def matrix(self) -> InformationMatrix:
        return InformationMatrix(self.names, self._table.pairwise_information(len(self.names)) / _NATS_IN_BIT)

    def columns(self) -> list[ColumnInformation]:
        """With a target, that comes first, and then the most informative."""
        columns = [self._describe(variable) for variable in range(len(self.names))]
        if self.target is None:
            return columns

        target = self.names.index(self.target)
        tests = self._table.g_tests(target, range(len(self.names)))
        information = np.nan_to_num(in_nats(tests)) / _NATS_IN_BIT
        for column, bits, p_value in zip(columns, information.tolist(), tests["p_value"].tolist()):
            column["information"] = bits
            column["share"] = bits / (columns[target]["entropy"] or 1)
            column["p_value"] = p_value
        return sorted(columns, key=lambda column: (column["column"] != self.target, -column["information"]))

    def _describe(self, variable: int) -> ColumnInformation:
        # A variable's information about itself is its entropy.
        test = self._table.g_tests(variable, [variable])
        return ColumnInformation(
            column=self.names[variable],
            states=self._table.listed_sizes[variable],
            missing=self._table.length - int(test["rows"].item()),
            entropy=in_nats(test).item() / _NATS_IN_BIT,
        )


def _is_binned(table: Table, column: str, kinds: DiscreteKinds | None, bins: int) -> bool:
    alone = discretise(table, discrete_options(kinds, bins, columns=[column])).rows
    return isinstance(alone.states[column], Bins)

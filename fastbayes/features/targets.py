"""Read a target and sample weights beside a table's other columns."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats

from ..errors import InputError
from ..tables.arrow_types import for_models
from ..tables.batch import Batch
from ..tables.cells import Cells, to_floats
from ..tables.memory import slice_cells, to_cells
from ..tables.table import Request, Role, Table, is_attribute

UNWEIGHTED = np.empty(0)
_HEAVIEST = 1e150  # sums of weights, and their squares, stay finite


class Examples(NamedTuple):
    batch: Batch
    answers: Batch  # the same rows: the target if there is one, then the weights if there are any
    weights: Floats  # or UNWEIGHTED

    def filter(self, kept: np.ndarray) -> "Examples":
        weights = self.weights[kept] if len(self.weights) else self.weights
        return Examples(self.batch.filter(kept), self.answers.filter(kept), weights)


class TargetAndWeights:
    """A target and weights, each given as the name of a column, as an array, or not at all."""

    def __init__(self, table: Table, y: Any, sample_weight: Any, role: Role) -> None:
        self.table, self.weighted = table, sample_weight is not None
        given = {"y": (y, role), "sample_weight": (sample_weight, Role.NUMBER)}
        self.names: list[str] = []
        self.arrays: dict[int, Any] = {}
        self.positions: list[int] = []
        self.roles: list[Role] = []
        for name, (source, own_role) in given.items():
            source = table.column_holding(source) or source
            if isinstance(source, str):
                self.positions += table.locate([source])
                self.roles.append(own_role)
                self.names.append(table.names[self.positions[-1]])
            elif source is not None:
                self.arrays[len(self.names)] = _as_column(source, name)
                self.names.append(name)
        self.target = self.names[0] if isinstance(y, str) else None
        if table.rows is not None:
            self._check_length(table.rows, exactly=True)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The other columns, without a saved index."""
        names = enumerate(self.table.names)
        return tuple(name for position, name in names if is_attribute(name) and position not in self.positions)

    def _check_length(self, rows: int, exactly: bool) -> None:
        for place, array in self.arrays.items():
            if len(array) < rows or (exactly and len(array) > rows):
                raise InputError(
                    f"{self.names[place]} has {len(array):,} values, but {self.table.origin} has "
                    f"{'' if exactly else 'at least '}{rows:,} rows."
                )

    def read(self, request: Request) -> Iterator[Examples]:
        """Batches of the requested columns, without rows of zero weight."""
        first, end = len(request.names), 0
        if self.positions:
            request = request.joined(self.table.request(self.positions, self.roles))
        for batch in self.table.batches(request):
            self._check_length(end := batch.start + batch.rows, exactly=False)
            columns = [batch.columns[position] for position in range(first, len(request.names))]
            for place, array in self.arrays.items():
                columns.insert(place, _for_models(slice_cells(array, batch.start, end), self.names[place]))
            answers = Batch(columns, self.names, batch.start, batch.place)
            examples = Examples(batch, answers, _weights(answers) if self.weighted else UNWEIGHTED)
            yield (examples if not self.weighted or examples.weights.all() else examples.filter(examples.weights > 0))
        self._check_length(end, exactly=True)


def require_target(y: Any) -> None:
    if y is None:
        raise InputError("fit requires y to be passed, but the target y is None. Give a column's name or an array.")


def _as_column(source: Any, name: str) -> Any:
    if not hasattr(source, "__len__") and (source := np.asarray(source)).ndim == 0:
        raise InputError(f"{name} must be the name of a column, or hold one value for each row.")
    if getattr(source, "shape", ())[1:] == (1,):
        source = np.asarray(source)[:, 0]
    return to_cells(source, name)


def _for_models(cells: Cells, name: str) -> Cells:
    return cells if isinstance(cells, np.ndarray) else for_models(cells, name)


def _weights(answers: Batch) -> Floats:
    position = len(answers.columns) - 1
    weights = np.require(to_floats(answers.numbers(position)), requirements=["C", "W", "A"])
    if not (valid := (weights >= 0) & (weights < _HEAVIEST)).all():
        raise answers.refuse(position, int(valid.argmin()), "is not a weight: a finite number, zero or more")
    return weights

"""Fill a table's gaps with their jointly most probable states."""

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Codes
from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.inference.tasks import Task

from ..tables.batch import Batch
from ..tables.cells import to_arrow
from ..tables.opening import as_table
from ..tables.states import Bins, States
from ..tables.table import Role
from ..tables.types import TableLike
from .columns import Observations
from .inference.question import Question
from .methods import Solver

_GAP = -1
_BIN_SUFFIX = "_bin"


def impute(solver: Solver, data: TableLike, limit: float) -> pa.Table:
    observations = Observations(solver.definition, as_table(data))
    imputer = _Imputer(solver, observations, limit)
    return pa.concat_tables(observations.collect(imputer.fill, imputer.request))


class _Imputer:
    """A variable takes the place of its column. One that has none, or whose column holds numbers, comes at the end."""

    def __init__(self, solver: Solver, observations: Observations, limit: float) -> None:
        self._definition = solver.definition
        self._engine = solver.engine
        self._observations = observations
        self._limit = limit
        self._question = Question(Task.EXPLANATION, tuple(self._definition.listed), observations.variables)
        self._place_variables()
        self._place_other_columns()

    def _place_variables(self) -> None:
        """Set the output's `_names`, and each variable's place among them."""
        definition = self._definition
        table = self._observations.table
        self._names = list(table.names if table.named else definition.graph.variables)
        self._place_of_variable = {}
        for variable in definition.listed:
            position = self._observations.positions.get(variable)
            if position is not None and not isinstance(definition.states[variable], Bins):
                self._place_of_variable[variable] = position
            else:
                self._place_of_variable[variable] = len(self._names)
                self._names.append(definition.names[variable] + ("" if position is None else _BIN_SUFFIX))

    def _place_other_columns(self) -> None:
        """Set the `request`, and for each column that is passed on unchanged, its place in a batch."""
        table = self._observations.table
        observed = {position: place for place, position in enumerate(self._observations.positions.values())}
        replaced = set(self._place_of_variable.values())
        self._place_in_batch = {}
        copied: list[int] = []
        for position in range(len(table.names)):
            if position in replaced:
                continue
            if table.is_text and position in observed:  # a binned column is wanted as the numbers that it was read as
                self._place_in_batch[position] = observed[position]
            else:
                self._place_in_batch[position] = len(observed) + len(copied)
                copied.append(position)
        self.request = self._observations.request.joined(table.request(copied, Role.COPY))

    def fill(self, batch: Batch, codes: Codes) -> pa.Table:
        definition = self._definition
        columns = {position: to_arrow(batch.columns[place]) for position, place in self._place_in_batch.items()}
        for variable, states in zip(definition.listed, self._filled_states(batch, codes)):
            columns[self._place_of_variable[variable]] = _as_column(states, definition.states[variable])
        return pa.table([columns[place] for place in range(len(self._names))], self._names)

    def _filled_states(self, batch: Batch, codes: Codes) -> np.ndarray:
        """As (variables in the user's order, rows). An impossible row keeps its gaps."""
        listed = self._definition.listed
        observed = [place for place, variable in enumerate(listed) if variable in self._observations.positions]
        states = np.full((len(listed), batch.rows), _GAP, np.int32)
        states[observed] = codes.view(np.int32) - FIRST_CODE

        incomplete = np.flatnonzero(states.min(axis=0) < 0)
        best, log_probabilities = self._engine.answer_rows(
            self._question, codes.take(incomplete, axis=1), self._limit, lambda row: batch.name_row(incomplete[row])
        )
        is_possible = log_probabilities > -np.inf
        states[:, incomplete[is_possible]] = best.compress(is_possible, axis=1)
        return states


def _as_column(indices: np.ndarray, states: States) -> pa.DictionaryArray:
    is_valid = None if indices.min(initial=0) >= 0 else indices >= 0
    return pa.DictionaryArray.from_arrays(to_arrow(indices, is_valid), states.arrow, safe=False)

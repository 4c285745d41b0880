"""A network's answers for every row of a table."""

import warnings
from collections.abc import Callable, Container, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Codes, Floats
from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.inference.tasks import Task

from ..errors import FastBayesWarning, InputError, list_some
from ..features.encoder import Encoder
from ..tables.batch import Batch
from ..tables.cells import to_arrow
from ..tables.opening import as_table
from ..tables.states import Bins
from ..tables.table import Request, Role, Table
from ..threads import ordered_map
from .definition import Definition
from .inference.question import Question
from .inference.rowwise import answer_rowwise
from .methods import EXACT, WEIGHTING, Method, Solver
from .sampling.rowwise import RowEstimator

Result = TypeVar("Result")
TABLE_METHODS = (EXACT, WEIGHTING)
SAMPLES_PER_ROW = 10_240


class Posteriors(dict[str, Floats]):
    """An array of rows x states for each variable. Estimates also have `stderr` and `effective_samples`."""

    method: str
    stderr: dict[str, Floats]
    effective_samples: dict[str, Floats]


def find_columns(definition: Definition, table: Table, without: Container[int] = ()) -> dict[int, int]:
    """For each variable that a table has, its column. An array has every variable, or all but those left out."""
    wanted = [variable for variable in definition.listed if variable not in without]
    if not table.named:
        if len(table.names) not in (len(wanted), len(definition.listed)):
            raise InputError(f"The array has {len(table.names):,} columns, but the network needs {len(wanted):,}.")
        listed = wanted if len(table.names) == len(wanted) else definition.listed
        return {variable: position for position, variable in enumerate(listed) if variable not in without}
    positions = dict(zip(definition.listed, table.find(definition.graph.variables)))
    found = {variable: position for variable in wanted if (position := positions[variable]) is not None}
    if not found:
        raise InputError(
            f"No column of {table.origin} is a variable that the network could observe. It has the columns "
            f"{list_some(table.names, 5)}, and the network has {list_some(definition.graph.variables, 5)}."
        )
    return found


class Observations:
    """A table's columns as codes of a network's states. A state that the network does not declare is refused."""

    def __init__(self, definition: Definition, table: Table) -> None:
        table.expect(definition.graph.variables)
        self.found = find_columns(definition, table)
        self.table, self.columns = table, tuple(self.found)
        self.encoder = Encoder.of_states({definition.names[at]: definition.states[at] for at in self.columns})
        self.request = self.encoder.request(table, list(self.found.values()))

    def read(self, request: Request | None = None) -> Iterator[tuple[Batch, Codes]]:
        return ordered_map(
            lambda batch: (batch, self.encoder.known_codes(batch)), self.table.batches(request or self.request)
        )

    def collect(self, answer: Callable[[Batch, Codes], Result], request: Request | None = None) -> list[Result]:
        return self.table.attempt(lambda: [answer(*both) for both in self.read(request)])


def _joined(parts: list[Floats]) -> Floats:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)


def row_estimator(solver: Solver, targets: tuple[int, ...], method: Method) -> RowEstimator | None:
    if method.checked(TABLE_METHODS).name == EXACT:
        return None
    return RowEstimator(solver.sampler, targets, method.effort(SAMPLES_PER_ROW))


def posteriors(solver: Solver, data: Any, targets: tuple[int, ...], method: Method, limit: float) -> Posteriors:
    definition, estimator = solver.definition, row_estimator(solver, targets, method)
    observations, result = Observations(definition, as_table(data)), Posteriors()
    ends = np.cumsum([definition.sizes[target] for target in targets]).tolist()

    def by_name(cells: Floats) -> dict[str, Floats]:
        return {definition.names[target]: own.T for target, own in zip(targets, np.split(cells, ends))}

    result.method = method.name
    if estimator is None:
        question = Question(Task.MARGINALS if len(targets) > 1 else Task.JOINT, targets, observations.columns)
        answer = solver.engine.answer_rows if len(targets) > 1 else partial(answer_rowwise, solver.engine)
        parts = observations.collect(lambda batch, codes: answer(question, codes, limit, batch.name_row)[0])
        result.update(by_name(_joined(parts)))
        return result
    parts = observations.collect(lambda batch, codes: estimator.estimate(observations.columns, codes, batch.start))
    values, stderr, effective = _joined(parts)
    result.update(by_name(values))
    result.stderr, result.effective_samples = (
        by_name(stderr),
        {name: own[:, 0] for name, own in by_name(effective).items()},
    )
    if len(failed := np.flatnonzero(np.isnan(values[0]))):
        message = (
            f"The evidence in {len(failed):,} of the rows, first in row {failed[0] + 1:,}, is impossible or too rare "
            f"for likelihood weighting, so their probabilities are NaN. Draw more samples, or use the method {EXACT}."
        )
        warnings.warn(message, FastBayesWarning, stacklevel=3)
    return result


def log_likelihood(solver: Solver, data: Any, limit: float) -> Floats:
    observations = Observations(solver.definition, as_table(data))
    question = Question(Task.JOINT, (), observations.columns)
    return _joined(
        observations.collect(
            lambda batch, codes: answer_rowwise(solver.engine, question, codes, limit, batch.name_row)[0]
        )
    )[0]


def impute(solver: Solver, data: Any, limit: float) -> pa.Table:
    definition, table = solver.definition, as_table(data)
    observations = Observations(definition, table)
    found, question = observations.found, Question(Task.EXPLANATION, tuple(definition.listed), observations.columns)
    replaced = {v: position for v, position in found.items() if not isinstance(definition.states[v], Bins)}
    others, added = (
        sorted(set(range(len(table.names))) - set(replaced.values())),
        [v for v in definition.listed if v not in replaced],
    )
    names = list(table.names if table.named else definition.graph.variables)
    places = replaced | {variable: len(names) + at for at, variable in enumerate(added)}
    names += [definition.names[variable] + "_bin" * (variable in found) for variable in added]
    observed = [at for at, variable in enumerate(definition.listed) if variable in found]

    binned = {position: place for place, position in enumerate(found.values()) if position in others}
    passed_on = [position for position in others if position not in binned or not table.is_text]
    # A binned column of a text file is wanted as the numbers that it was read as.
    sources = binned | {position: place for place, position in enumerate(passed_on, len(found))}

    def fill(batch: Batch, codes: Codes) -> pa.Table:
        filled = np.full((len(definition.listed), batch.rows), -1, np.int32)
        filled[observed] = codes.view(np.int32) - FIRST_CODE
        gaps = np.flatnonzero(filled.min(axis=0) < 0)
        states, totals = solver.engine.answer_rows(
            question, codes.take(gaps, axis=1), limit, lambda row: batch.name_row(gaps[row])
        )
        filled[:, gaps[totals > -np.inf]] = states.compress(totals > -np.inf, axis=1)
        columns = {position: to_arrow(batch.columns[place]) for position, place in sources.items()}
        for variable, levels in zip(definition.listed, filled):
            indices = to_arrow(levels, None if levels.min(initial=0) >= 0 else levels >= 0)
            columns[places[variable]] = pa.DictionaryArray.from_arrays(
                indices, definition.states[variable].arrow, safe=False
            )
        return pa.table([columns[place] for place in range(len(names))], names)

    request = observations.request.joined(table.request(passed_on, Role.COPY))
    return pa.concat_tables(observations.collect(fill, request))

"""Score one variable of a network, as a classifier's class."""

import copy
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING, UNKNOWN, Columns
from fastbayes_kernels.columns.tallies import GAPS, UNSEEN
from fastbayes_kernels.inference.tasks import Task
from fastbayes_kernels.scoring.normalising import BEST_ONLY, PROBABILITIES

from ..base.scorer import Output, Scorer, locate_inputs
from ..errors import TooLargeError
from ..features.encoder import Encoder, codes_of
from ..tables.batch import Batch
from ..tables.matching import Matcher
from ..tables.table import Request, Table
from .evidence import read_evidence
from .inference.question import Question
from .inference.rowwise import answer_rowwise, best_states
from .methods import EXACT, WEIGHTING, Method, Solver
from .rows import find_columns, row_estimator


class NetworkScorer(Scorer):
    def __init__(self, solver: Solver, target: int, method: Method, limit: float) -> None:
        self.solver, self.variable, self.limit, definition = solver, target, limit, solver.definition
        self.classes, self.target, self.strict = definition.states[target], definition.names[target], False
        self.inputs = self.used = [name for name in definition.graph.variables if name != self.target]
        self.estimator = row_estimator(solver, (target,), method)

    def require(self, inputs: Sequence[str], named: bool) -> None:
        """Behave as a model fitted on a table with these columns, which refuses data that lacks one in use."""
        self.inputs, self.target, self.strict = inputs, self.target if named else None, True
        self.used = [name for name, at in zip(self.used, map(Matcher(inputs).find, self.used)) if at is not None]

    @cached_property
    def prior(self) -> Floats:  # type: ignore[override]
        question = (self.variable,), True, read_evidence(self.solver.definition, None)
        try:
            return self.solver.answer(*question, Method(EXACT), self.limit)[0].values
        except TooLargeError:
            if self.estimator is None:
                raise
            return self.solver.answer(*question, Method(WEIGHTING, 10**6, None, 0), self.limit)[0].values

    def for_table(self, table: Table) -> "NetworkScorer":
        if (last := self._last_for_table) is not None and last[0] == (table.names, table.named):
            return last[1]
        definition, own = self.solver.definition, copy.copy(self)
        own._last_for_table = None
        if self.strict:
            own.found = dict(zip(map(definition.number, self.used), locate_inputs(table, self.inputs, self.used)))
        else:
            own.found = find_columns(definition, table, [self.variable])
        own.used = [definition.names[variable] for variable in own.found]
        own.encoder = Encoder([definition.states[variable] for variable in own.found])
        own.question = Question(Task.JOINT, (self.variable,), tuple(own.found))
        own.threads_inside = self.estimator is not None or not self.solver.engine.is_light(own.question)
        self._last_for_table = (table.names, table.named), own
        return own

    found: dict[int, int]
    question: Question
    _last_for_table: tuple[tuple[tuple[str, ...], bool], "NetworkScorer"] | None = None

    def request(self, table: Table) -> Request:
        return self.encoder.request(table, list(self.found.values()), len(self.classes))

    def score(self, batch: Batch, records: Columns, output: Output, place: int, tallies: Integers) -> int:
        codes, rows = codes_of(records, batch.rows), slice(place, place + batch.rows)
        for position in np.flatnonzero(codes.min(axis=1, initial=FIRST_CODE) < FIRST_CODE).tolist():
            own = codes[position]
            tallies[position, GAPS] = batch.rows - np.count_nonzero(own)
            if unseen := np.count_nonzero(own == UNKNOWN):
                tallies[position, UNSEEN], own[own == UNKNOWN] = unseen, MISSING
        if self.estimator is None:
            values, best = answer_rowwise(self.solver.engine, self.question, codes, self.limit, batch.name_row)
        else:
            values = self.estimator.estimate(tuple(self.found), codes, batch.start)[0]
            best = best_states(values)
        output.best[rows] = best
        if output.form != BEST_ONLY:
            with np.errstate(divide="ignore"):
                output.scores[:, rows] = values if output.form == PROBABILITIES else np.log(values)
        return int(np.count_nonzero(best == len(values)))

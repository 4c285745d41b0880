"""Run the inference kernel: choose how to plan, hold its memory, and redo in logarithms what underflows."""

import copy
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Codes, Floats
from fastbayes_kernels.columns.layout import MISSING
from fastbayes_kernels.inference import planning
from fastbayes_kernels.inference.executing import SPARE, empty_scratch, infer
from fastbayes_kernels.inference.factors import WIDTH
from fastbayes_kernels.inference.packed import Packed
from fastbayes_kernels.inference.planning import ENTRIES, HIDDEN, LARGEST, OBSERVED, PRODUCTS, READY, VERTICES, WEIGHTED
from fastbayes_kernels.inference.tasks import Task

from ...errors import TooLargeError
from ...threads import ordered_map
from ..definition import Definition
from .question import Question

NOTHING = np.empty(0)
_FIRST_ARENA = 2**13
_LARGEST_KEPT_ARENA = 2**22  # floats; a larger one is freed after its job
_CHUNK_SECONDS = 0.02  # short enough to share out evenly, and for Ctrl-C to be prompt
_SAMPLED_ROWS = 4
_LIGHT = 20_000  # products


class Cost(NamedTuple):
    variables: int  # that are neither observed nor dropped
    products: float
    largest: float
    memory: float  # in bytes, for one row


def in_bytes(size: float) -> str:
    units = ["bytes", "KiB", "MiB", "GiB", "TiB"]
    power = int(min(np.log2(max(size, 1)) // 10, len(units) - 1))
    return f"{size / 1024**power:,.{4 if size >= 1000 * 1024**power else 3}g} {units[power]}"


def refuse_large(subject: str, cost: Cost, limit: float) -> TooLargeError:
    return TooLargeError(
        f"Exact inference for {subject} needs {in_bytes(cost.memory)}, with a largest table of {cost.largest:.3g} "
        f"entries; the memory limit is {in_bytes(limit)}. Estimate it by sampling, with the method "
        "likelihood_weighting, or raise the limit."
    )


class Workspace:
    """One thread's memory. It keeps its last plan, so a repeated question is not planned again."""

    def __init__(self, definition: Definition) -> None:
        self.definition, count = definition, len(definition.names)
        self.plan = planning.empty_plan(count, len(definition.packed.members))
        self.scratch = empty_scratch(count, max(definition.sizes), 2 * count + 4)
        self.arena = np.empty(_FIRST_ARENA)
        self.question: Question | None = None
        self.roles: np.ndarray | None = None

    def aim(self, question: Question, roles: np.ndarray | None = None) -> None:
        """Get ready for a question: with a plan for each row, or one plan for rows that have these roles."""
        if question == self.question and roles is self.roles:
            return
        self.question, self.roles, marks, sizes = question, roles, self.plan.marks, self.definition.sizes
        marks["wanted"], marks["column"], marks["kept"], marks["soft"] = -1, -1, 0, 0
        columns = range(len(marks)) if question.columns is None else question.columns
        marks["column"][slice(None) if question.columns is None else list(columns)] = np.arange(len(columns))
        marks["soft"][list(question.soft)] = 1
        targets = list(question.targets)
        widths = np.array([sizes[target] if question.task == Task.MARGINALS else 1 for target in targets], int)
        marks["wanted"][targets] = widths.cumsum() - widths
        if question.task == Task.JOINT:
            marks["kept"][targets] = np.arange(1, len(targets) + 1)
        self.plan.summary[READY] = 0

    def make_plan(self, roles: np.ndarray, rows: int = 1, limit: float = 0) -> Cost:
        """Plan for one row, or for many side by side. Only a plan within the limit can be run."""
        assert self.question is not None
        marks, passes = self.plan.marks, self.question.passes
        marks["role"] = np.where(marks["soft"] | (marks["kept"] > 0) & (roles != HIDDEN), WEIGHTED, roles)
        effort, counting = passes * max(1.0, rows / 8), self.question.task == Task.COUNTS
        planning.make_plan(self.definition.packed, self.plan, rows > 1, counting, effort, limit / 8 / passes)
        return self.cost()

    def cost(self) -> Cost:
        assert self.question is not None
        summary, passes = self.plan.summary.tolist(), self.question.passes
        return Cost(int(summary[VERTICES]), summary[PRODUCTS] * passes, summary[LARGEST], 8 * passes * summary[ENTRIES])

    def run(self, packed: Packed, job: "Job", first: int, last: int, width: int = 1, logs: bool = False) -> None:
        task, codes, likelihoods, weights, out, log_probabilities, limit, name_row = job
        while True:
            arena = self.arena if 8 * len(self.arena) <= limit else self.arena[: int(limit) // 8 + SPARE]
            arguments = codes, likelihoods, weights, first, last, out, log_probabilities
            if (first := infer(packed, self.plan, self.scratch, arena, task, width, logs, *arguments)) == last:
                return
            cost = self.cost()
            if cost.memory * width > limit:
                raise refuse_large(name_row(first), cost, limit)
            self.arena = np.empty(int(min(1.5 * cost.memory * width, limit)) // 8 + SPARE + 1)


class Job(NamedTuple):
    """The kernel's arguments for some rows."""

    task: int
    codes: Codes
    likelihoods: Floats
    weights: Floats
    out: Floats
    log_probabilities: Floats
    limit: float
    name_row: Callable[[int], str]


class Engine:
    in_lanes: bool | None = None  # overrides the choice of how to run rows

    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self.packed = definition.packed
        self._in_logs: Packed | None = None
        self._idle: list[Workspace] = []

    def with_tables(self, tables: Floats) -> "Engine":
        """An engine for the same structure that answers with these tables, laid out like `packed.tables`.

        It shares this one's plans and memory. The tables are not copied, and must not change while it is in use.
        Its `definition` gives the structure only: the probabilities are in its `packed` and `in_logs`.
        """
        if tables.shape != self.packed.tables.shape:
            raise ValueError(f"The tables have the shape {tables.shape}, not {self.packed.tables.shape}.")
        engine = copy.copy(self)
        # An array of another kind, even a read-only one, would have the kernel compiled again.
        engine.packed = self.packed._replace(tables=np.require(tables, np.float64, ["C", "A", "W"]))
        engine._in_logs = None
        return engine

    @property
    def in_logs(self) -> Packed:
        """`packed`, with the logarithms of the tables."""
        if self.packed is self.definition.packed:
            return self.definition.in_logs
        if self._in_logs is None:
            with np.errstate(divide="ignore"):
                self._in_logs = self.packed._replace(tables=np.log(self.packed.tables))
        return self._in_logs

    def borrow(self, question: Question, roles: np.ndarray | None = None) -> Workspace:
        try:
            workspace = self._idle.pop()
        except IndexError:
            workspace = Workspace(self.definition)
        workspace.aim(question, roles)
        return workspace

    def give_back(self, workspace: Workspace) -> None:
        if len(workspace.arena) > _LARGEST_KEPT_ARENA:
            workspace.arena = np.empty(_FIRST_ARENA)
        self._idle.append(workspace)

    def output(self, question: Question, rows: int) -> Floats:
        sizes, size = self.definition.sizes, 1 if question.targets else 0
        if question.task == Task.COUNTS:
            return np.zeros((1, len(self.definition.packed.tables)))
        if question.task != Task.JOINT:
            size = (
                len(question.targets) if question.task == Task.EXPLANATION else sum(sizes[t] for t in question.targets)
            )
            return np.empty((size, rows))
        for target in question.targets:
            size *= sizes[target]
        return np.empty((size, rows))

    def answer_one(self, question: Question, codes: Codes, likelihoods: Floats, limit: float) -> tuple[Floats, float]:
        """The output for a single row, and its log-probability."""
        out, log_probabilities = self.output(question, 1), np.empty(1)
        job = Job(int(question.task), codes, likelihoods, NOTHING, out, log_probabilities, limit, _this_query)
        workspace = self.borrow(question)
        workspace.run(self.packed, job, 0, 1)
        if (log_probability := log_probabilities.item()) != log_probability:
            with np.errstate(divide="ignore"):
                workspace.run(self.in_logs, job._replace(likelihoods=np.log(likelihoods)), 0, 1, logs=True)
        self.give_back(workspace)
        return out, log_probabilities.item()

    def answer_rows(
        self,
        question: Question,
        codes: Codes,
        limit: float,
        name_row: Callable[[int], str],
        weights: Floats = NOTHING,
    ) -> tuple[Floats, Floats]:
        """The output for all rows, on threads, and their log-probabilities."""
        rows = codes.shape[1]
        out, log_probabilities = self.output(question, rows), np.empty(rows)
        job = Job(int(question.task), codes, NOTHING, weights, out, log_probabilities, limit, name_row)
        roles, seconds = self._choose(question, codes, limit)
        step = max(1, int(_CHUNK_SECONDS / seconds))
        step = step if roles is None else -(-step // WIDTH) * WIDTH

        def run_chunk(first: int) -> Floats:
            last = min(first + step, rows)
            own = job._replace(out=self.output(question, rows)) if question.task == Task.COUNTS else job
            workspace = self.borrow(question, roles)
            if roles is not None and not workspace.plan.summary[READY]:
                workspace.make_plan(roles, max(rows, 2), limit)
            workspace.run(self.packed, own, first, last, 1 if roles is None else WIDTH)
            for row in np.flatnonzero(np.isnan(log_probabilities[first:last])).tolist():
                workspace.aim(question)
                workspace.run(self.in_logs, own, first + row, first + row + 1, logs=True)
            self.give_back(workspace)
            return own.out

        for part in ordered_map(run_chunk, range(0, rows, step)):
            if question.task == Task.COUNTS:
                out += part
        return out, log_probabilities

    def is_light(self, question: Question) -> bool:
        """Whether a row takes only microseconds, whatever its gaps."""
        if len(self.definition.names) > _LIGHT // 100:
            return False
        workspace = self.borrow(question)
        cost = workspace.make_plan(np.full(len(self.definition.names), WEIGHTED))
        self.give_back(workspace)
        return cost.products < _LIGHT

    def _choose(self, question: Question, codes: Codes, limit: float) -> tuple[np.ndarray | None, float]:
        """The roles for one shared plan, if that is faster than a plan for each row; and the seconds for a row."""
        count, rows = len(self.definition.names), codes.shape[1]
        if not rows:
            return None, 1.0
        columns = list(range(count) if question.columns is None else question.columns)
        roles, workspace, each = np.full(count, HIDDEN), self.borrow(question), 0.0
        for row in range(0, rows, -(-rows // _SAMPLED_ROWS)):
            roles[columns] = np.where(codes[:, row] == MISSING, HIDDEN, OBSERVED)
            cost = workspace.make_plan(roles)
            each += (1.5e-9 * cost.products + 4e-7 * cost.variables + 1.5e-8 * count) / min(rows, _SAMPLED_ROWS)
        roles[columns] = np.where(codes.min(axis=1) > MISSING, OBSERVED, np.where(codes.max(axis=1), WEIGHTED, HIDDEN))
        cost = workspace.make_plan(roles)
        self.give_back(workspace)
        shared = (2.5e-10 * cost.products + 1e-8 * count) * (1 + cost.memory * WIDTH / 2**24) * max(1, WIDTH / rows)
        if (in_lanes := self.in_lanes) is None:
            in_lanes = shared < each and 4 * WIDTH * (cost.memory + 8 * len(self.definition.packed.tables)) < limit
        return (roles, shared) if in_lanes else (None, each)


def _this_query(_: int) -> str:
    return "this query"

"""A fitted regression, ready to predict."""

import math
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.regression.least_squares import predict_rows
from fastbayes_kernels.scoring.normalising import Output

from ..base.scorer import Scorer
from ..features.classes import ONE_CLASS
from ..features.encoder import Encoded, Encoder
from ..features.schema import Feature, Schema
from ..tables.batch import Batch
from ..tables.states import States
from .design import Design
from .solution import Solution
from .statistics import starts_of


class Quantile(NamedTuple):
    """What a quantile fit has beyond the statistics."""

    coefficients: Floats  # of all terms
    variance: float


class Fit(Scorer):
    on_unseen = "got no prediction"

    def __init__(self, solution: Solution, quantile: Quantile | None) -> None:
        self.solution, self.quantile, statistics, first = solution, quantile, solution.statistics, solution.first_level
        self.squared_error = solution.squared_error
        self.coefficients = quantile.coefficients if quantile else solution.for_all_terms(solution.coefficients)
        if quantile:
            self.squared_error += float(
                ((solution.triangle @ (self.coefficients[solution.kept] - solution.coefficients)) ** 2).sum()
            )
        self.names = [
            "intercept",
            *statistics.numbers,
            *(f"{name}={value}" for name, own in statistics.levels.items() for value in own.values),
        ]
        terms, states, effects = {name: [at] for at, name in enumerate(statistics.numbers, 1)}, [], []
        for (name, own), start in zip(statistics.levels.items(), starts_of(statistics.levels)):
            present = np.flatnonzero(solution.level_weights[start : start + len(own)]).tolist()
            terms[name] = [first + start + at for at in present]
            states.append(States([own.values[at] for at in present], own.type))
            effects.append(np.concatenate([[np.nan] * FIRST_CODE, self.coefficients[terms[name]]]))
        references, kept = set(solution.references), set(solution.kept)
        self.listed = [term for name in statistics.inputs for term in terms.get(name, ()) if term not in references]
        constant = {at for at, (low, high) in enumerate(statistics.ranges.tolist(), 1) if low == high}
        self.left_out = statistics.left_out | {
            self.names[term]: "constant" if term in constant else "collinear"
            for term in self.listed
            if term not in kept
        }
        numbers = [term for term in solution.kept if 0 < term < first] or list(range(1, first * (not states)))[:1]
        coded = dict(zip(statistics.levels, map(Feature.of_states, states)))
        numeric = {
            self.names[term]: Feature(
                "number", None, None, tuple(statistics.ranges[term - 1]), self.names[term] in statistics.dates
            )
            for term in numbers
        }
        super().__init__(
            Schema(statistics.inputs, statistics.target, ONE_CLASS, coded | numeric), Encoder(coded, numeric)
        )
        self.terms = [0, *numbers, *(term for name in statistics.levels for term in terms[name])]  # of a batch's design
        sizes = np.array(list(map(len, effects)), np.int64)
        ranges = np.ascontiguousarray(statistics.ranges[np.array(numbers, int) - 1])
        self.arrays = (
            sizes.cumsum() - sizes,
            np.concatenate([[0.0], *effects])[1:],
            self.coefficients[numbers],
            self.coefficients[0],
            ranges,
        )

    @property
    def variance(self) -> float:
        freedom = self.solution.freedom
        return self.quantile.variance if self.quantile else self.squared_error / freedom if freedom > 0 else math.nan

    def score(self, encoded: Encoded, output: Output) -> int:
        (batch, records, tallies), place = encoded, output.start
        return predict_rows(records, *self.arrays, output.scores[0, place : place + batch.rows], tallies)

    def deviations(self, batch: Batch) -> Floats:
        """The standard deviation of each row's error of prediction, for a weight of one."""
        design = Design.of(batch.select(range(len(self.used))), dict(zip(self.used, self.encoder.states)))[0]
        inverse, step = (
            self.solution.for_all_terms(self.solution.inverse)[self.terms],
            max(16, 2**18 // len(self.terms)),
        )
        parts = (
            design.take(np.arange(start, min(start + step, batch.rows))).times(inverse)
            for start in range(0, batch.rows, step)
        )
        return np.sqrt(self.variance * (1 + np.concatenate([np.empty(0), *((part**2).sum(axis=0) for part in parts)])))

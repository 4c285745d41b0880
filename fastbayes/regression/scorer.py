"""A regression's parameters, packed for its kernel."""

from functools import cached_property
from itertools import accumulate

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING, UNKNOWN
from fastbayes_kernels.regression.predicting import predict_rows
from fastbayes_kernels.scoring.normalising import Output

from ..base.scorer import Scored, Scorer
from ..features.encoder import Encoded, Encoder
from ..tables.batch import Batch
from .design import Design, blocks_of
from .logarithms import exponentiate
from .parameters import RegressionParameters


class RegressionScorer(Scorer):
    def __init__(self, parameters: RegressionParameters) -> None:
        features = parameters.schema.features
        coded = {name: feature for name, feature in features.items() if feature.states is not None}
        numeric = {name: feature for name, feature in features.items() if feature.states is None}
        super().__init__(parameters.schema, Encoder(coded, numeric))
        self.parameters = parameters
        self.on_unseen = "took their column's average effect" if parameters.imputes else "got no prediction"

        self._means = parameters.term_means()
        self._coded = list(coded)
        self._numeric = list(numeric)
        self._number_terms = np.array([parameters.terms[name][0] for name in numeric], np.int64)
        sizes = [FIRST_CODE + len(states) for states in self.encoder.states]
        self._first_effects = np.array(list(accumulate(sizes, initial=0))[:-1], np.int64)
        self._slopes = parameters.coefficients[self._number_terms]
        self._gap_effects = self._for_missing_numbers(parameters.coefficients)
        self._effects = self._for_codes(parameters.coefficients)
        self.intercept = parameters.intercept + (parameters.log_shift or 0.0)
        if not parameters.imputes:
            self._gap_effects[:] = np.nan
            self._effects[self._first_effects + MISSING] = np.nan
            self._effects[self._first_effects + UNKNOWN] = np.nan

    def effects_of_codes(self) -> dict[str, Floats]:
        """What each code of each categorical column adds. NaN leaves a row without a prediction."""
        return dict(zip(self._coded, np.split(self._effects, self._first_effects[1:])))

    def effects_of_numbers(self) -> dict[str, tuple[float, float]]:
        """Each number's slope, and what its gap adds."""
        return dict(zip(self._numeric, zip(self._slopes.tolist(), self._gap_effects.tolist())))

    def _for_missing_numbers(self, values: Floats) -> Floats:
        """From values, or rows of them, for all terms: what each number's gap adds."""
        added = (values[self._number_terms].T * self._means[self._number_terms]).T
        gap_terms = self.parameters.gap_terms
        for column, name in enumerate(self._numeric if gap_terms else ()):
            if name in gap_terms:
                added[column] += values[gap_terms[name]]
        return added

    def _for_codes(self, values: Floats) -> Floats:
        """Likewise, what each code of each categorical column adds. One that training lacked adds the average."""
        parameters = self.parameters
        added = [values[:0]]
        for name in self._coded:
            terms = parameters.all_terms_of(name)
            without_state = np.array([self._means[terms] @ values[terms]] * FIRST_CODE)
            if name in parameters.gap_terms:
                without_state[MISSING] = values[parameters.gap_terms[name]]
            added += [without_state, values[parameters.terms[name]]]
        return np.concatenate(added)

    def score(self, encoded: Encoded, output: Output) -> int:
        predictions = output.scores[0, output.start : output.start + encoded.batch.rows]
        unanswered = predict_rows(
            encoded.records,
            self._first_effects,
            self._effects,
            self._slopes,
            self._gap_effects,
            self.intercept,
            self.encoder.ranges,
            predictions,
            encoded.tallies,
        )
        if self.parameters.log_shift is not None:
            exponentiate(predictions)
        return unanswered

    def bounds(self, scored: Scored, t: float) -> list[Floats]:
        """The lower and the upper bounds, which lie this many standard deviations from the fit."""
        predictions = scored.output.scores[0]
        design = self._design_of(scored.batch)
        margins = np.outer([-t, t], self._deviations(design))
        if self.parameters.log_shift is None:
            return list(predictions + margins)
        # The fit is found again, since a prediction that is infinite or zero has lost its logarithm.
        bounds = design.times(self._for_design(self.parameters.coefficients)) + margins
        exponentiate(bounds)
        bounds[:, np.isnan(predictions)] = np.nan
        return list(bounds)

    def _design_of(self, batch: Batch) -> Design:
        """Every number has an indicator and a fill of zero, and every code is a level."""
        encoded = self.encoder.encode(batch)
        levels = self.encoder.codes(encoded) + self._first_effects[:, None]
        return Design.of(encoded.records[len(self._coded) :], np.zeros(len(self._numeric)), levels)

    def _for_design(self, values: Floats) -> Floats:
        """From values, or rows of them, for all terms: those for the terms of that design."""
        parts = [values[:1], values[self._number_terms], self._for_missing_numbers(values), self._for_codes(values)]
        return np.concatenate(parts)

    def _deviations(self, design: Design) -> Floats:
        """The standard deviation of the error of each row that has a prediction, if it has the average weight."""
        whitening = self._whitening
        leverages = np.empty(design.numbers.shape[1])
        for block in blocks_of(len(leverages), len(whitening)):
            leverages[block] = (design.take(block).times(whitening) ** 2).sum(axis=0)
        sums = self.parameters.sums
        average_weight = sums.total_weight / sums.rows
        variances = self.parameters.error_variance * (1 / average_weight + leverages)
        return np.sqrt(variances + design.times(self._variances_of_guesses))

    @cached_property
    def _whitening(self) -> Floats:
        solution = self.parameters.solution
        return self._for_design(solution.for_all_terms(solution.inverse))

    @cached_property
    def _variances_of_guesses(self) -> Floats:
        """A value that is replaced by the average adds the variance of its column's effect.

        The residuals hold that already for the gaps that training met.
        """
        parameters = self.parameters
        of_numbers = self._slopes**2 * parameters.sums.variances_of(self._number_terms)
        of_numbers[[name in parameters.gap_terms for name in self._numeric]] = 0
        coefficients = parameters.coefficients
        of_codes = np.maximum(self._for_codes(coefficients**2) - self._for_codes(coefficients) ** 2, 0)
        return np.concatenate([np.zeros(1 + len(of_numbers)), of_numbers, of_codes])

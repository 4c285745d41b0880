"""A regression's parameters, packed for its kernel."""

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.regression.predicting import predict_rows
from fastbayes_kernels.scoring.normalising import Output

from ..base.scorer import Scored, Scorer
from ..features.encoder import Encoded, Encoder
from ..tables.batch import Batch
from .design import Design
from .parameters import RegressionParameters
from .sums import first_levels_of

_CELLS_IN_CACHE = 2**18
_FEWEST_IN_BLOCK = 16  # rows


class RegressionScorer(Scorer):
    on_unseen = "got no prediction"

    def __init__(self, parameters: RegressionParameters) -> None:
        features = parameters.schema.features
        coded = {name: feature for name, feature in features.items() if feature.states is not None}
        numeric = {name: feature for name, feature in features.items() if feature.states is None}
        super().__init__(parameters.schema, Encoder(coded, numeric))
        self.parameters = parameters

        number_terms = [parameters.terms[name][0] for name in numeric]
        self._design_terms = [0, *number_terms]
        first_effects = []
        effects: list[float] = []
        for name in coded:
            self._design_terms += parameters.terms[name]
            first_effects.append(len(effects))
            effects += [np.nan] * FIRST_CODE  # a gap or an unseen level leaves no prediction
            effects += parameters.coefficients[parameters.terms[name]].tolist()
        self._first_effects = np.array(first_effects, np.int64)
        self._effects = np.array(effects, float)
        self._slopes = parameters.coefficients[number_terms]
        self._intercept = parameters.intercept

    def score(self, encoded: Encoded, output: Output) -> int:
        predictions = output.scores[0, output.start : output.start + encoded.batch.rows]
        return predict_rows(
            encoded.records,
            self._first_effects,
            self._effects,
            self._slopes,
            self._intercept,
            self.encoder.ranges,
            predictions,
            encoded.tallies,
        )

    def bounds(self, scored: Scored, t: float) -> list[Floats]:
        """The lower and the upper bounds, which lie this many standard deviations from the predictions."""
        predictions = scored.output.scores[0]
        margins = t * self._deviations(scored.batch)
        return [predictions - margins, predictions + margins]

    def _deviations(self, batch: Batch) -> Floats:
        """The standard deviation of the error of each row that has a prediction, for a weight of one."""
        encoded = self.encoder.encode(batch)
        states = self.encoder.states
        design = Design.of(encoded.records[len(states) :], self.encoder.codes(encoded), first_levels_of(states))
        solution = self.parameters.solution
        inverse = solution.for_all_terms(solution.inverse)[self._design_terms]

        leverages = np.empty(batch.rows)
        step = max(_FEWEST_IN_BLOCK, _CELLS_IN_CACHE // len(inverse))
        for start in range(0, batch.rows, step):
            block = slice(start, start + step)
            leverages[block] = (design.take(block).times(inverse) ** 2).sum(axis=0)
        return np.sqrt(self.parameters.error_variance * (1 + leverages))

"""Score batches by a sum of terms."""

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.columns.tiles import PITCH
from fastbayes_kernels.scoring.feature_counts import SparseRows, weigh_sparse
from fastbayes_kernels.scoring.normalising import Output
from fastbayes_kernels.scoring.packed_terms import LOG_ODDS_ONLY, PackedInteractions
from fastbayes_kernels.scoring.terms import score_terms, work_size
from fastbayes_kernels.simd.vectors import LANES

from ...base.scorer import Scorer
from ...features.encoder import Encoded, Encoder
from ...features.kinds import CATEGORICAL, TEXT
from ...statistics.words import find_words
from ...tables.batch import Batch
from ...tables.states import States
from .packing import pack_interactions, pack_terms, padded_table, padded_width
from .parameters import SumOfTerms

_NO_WORDS = np.empty((0, 0))
_ONES = np.empty(0)  # as the values of a sparse matrix


class TermScorer(Scorer):
    """Its columns are in the kernel's order: categories, numbers that are looked up, Gaussians; and then text."""

    def __init__(self, model: SumOfTerms) -> None:
        features = model.schema.features
        coded = {name: features[name] for name in model.lookups if features[name].kind == CATEGORICAL}
        texts = {name: features[name] for name in model.lookups if features[name].kind == TEXT}
        numeric = {name: features[name] for name in model.lookups if name not in coded and name not in texts}
        numeric |= {name: features[name] for name in model.gaussians.names}
        super().__init__(model.schema, Encoder(coded, numeric, list(texts)))
        self.model = model
        self.prior = model.prior

        self._packed = pack_terms(model, self.encoder)
        self._work_size = work_size(self.width)
        # The kernel is compiled with interactions and without. All models with an intercept use the first of the two.
        self._interactions: PackedInteractions | None = None
        if model.interactions or model.intercept is not None:
            self._interactions = pack_interactions(model.interactions, self.used, self._packed)

        self._texts: list[tuple[States, Floats]] = []
        for name, feature in texts.items():
            assert feature.states is not None
            with_unknown = np.vstack([np.zeros(self.width), model.lookups[name].values / model.temperature])
            self._texts.append((feature.states, padded_table(with_unknown)))

    def score(self, encoded: Encoded, output: Output) -> int:
        batch, records, tallies = encoded
        words = self._sum_words(batch) if self._texts else _NO_WORDS
        work = np.empty(self._work_size)
        interactions = self._interactions
        grouped = None if interactions is None else np.empty((len(interactions.first_groups), PITCH), np.uint32)
        return score_terms(records, batch.rows, self._packed, interactions, words, work, grouped, output, tallies)

    def _sum_words(self, batch: Batch) -> Floats:
        """The terms of all text columns, as (rows, padded) with a spare vector of rows."""
        sums = np.zeros((batch.rows + LANES, padded_width(self.width)))
        for position, (vocabulary, table) in enumerate(self._texts, len(self.encoder.features)):
            starts, places = find_words(batch, position, vocabulary)
            rows_of_table = places + 1  # the first is for unknown words
            weigh_sparse(SparseRows(starts, rows_of_table, _ONES), np.nan, table, sums[: batch.rows])
        return sums[:, 1:2].copy() if len(self._packed.intercept) == LOG_ODDS_ONLY else sums

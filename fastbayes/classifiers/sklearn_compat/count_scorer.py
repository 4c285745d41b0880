"""The parameters of the count models, and their scorer."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.columns.tiles import TILE
from fastbayes_kernels.scoring.feature_counts import (
    DENSE_ROWS,
    Reading,
    SparseRows,
    normalise_rows,
    weigh_dense,
    weigh_sparse,
)
from fastbayes_kernels.scoring.normalising import Output

from ...base.scorer import Scorer
from ...features.encoder import Encoded, Encoder
from ...features.schema import Schema
from ...tables.sparse import SparseBatch
from ...tables.table import Role
from ..terms.packing import padded_table
from .feature_counts import ANY_FINITE, check_dense, check_sparse, dense_blocks

_FLOOR = -1e200  # in place of minus infinity, so that a count of zero times it is zero
_RULED_OUT = -1e150


class CountWeights(NamedTuple):
    """A row's joint log-likelihood is `offsets` plus its counts times `weights`."""

    schema: Schema
    prior: Floats
    weights: Floats  # (classes, features)
    offsets: Floats  # (classes,)
    threshold: float  # above which a value counts as one, and up to which as zero; or NaN
    attributes: Mapping[str, object]  # the fitted ones, by scikit-learn's names


class CountScorer(Scorer):
    def __init__(self, parameters: CountWeights, model: str) -> None:
        super().__init__(parameters.schema, Encoder({}, raw=list(parameters.schema.features), raw_role=Role.NUMBER))
        self.prior = parameters.prior
        self._model = model
        self._reading = Reading(parameters.threshold, ANY_FINITE)
        self._table = padded_table(np.maximum(parameters.weights, _FLOOR).T)
        self._offsets = padded_table(parameters.offsets[None])
        self._rules_out = parameters.weights.min() < _RULED_OUT

    def score(self, encoded: Encoded, output: Output) -> int:
        batch = encoded.batch
        sums = self._offsets.repeat(batch.rows, axis=0)
        if isinstance(batch, SparseBatch):
            matrix = SparseRows(batch.starts, batch.indices, batch.values)
            check_sparse(batch, weigh_sparse(matrix, self._reading.threshold, self._table, sums), self._model)
        else:
            work = np.empty(DENSE_ROWS * len(self._table))
            for rows, block in dense_blocks(batch, len(self._table)):
                flaw = weigh_dense(block, self._reading, self._table, work, sums[rows])
                check_dense(batch, rows, block, flaw, self._model)
        if self._rules_out:
            sums[sums < _RULED_OUT] = -np.inf
        return normalise_rows(sums, np.zeros(sums.shape[1] * TILE), output)

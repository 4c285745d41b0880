"""Each term's prior variances, which are learned by MacKay's update of the marginal likelihood."""

import math
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers

from .axes import LINE, SHAPES
from .design import TermDesign

_INTERCEPT_VARIANCE = 1e4
_FIRST_VARIANCES = (0.3, 0.1, 0.01)  # by shape
_FIRST_WORD_VARIANCE = 0.1
_STRONG_COLUMNS = 10  # the first variances are for so many columns. More columns share that sum
_LEAST_VARIANCE = 1e-8
_MOST_VARIANCE = 50.0  # separable classes would drive it up without end

# A term's scale is drawn toward a little under the geometric mean in its pool, with the weight of one parameter. Where
# the model as a whole shows no effect, its best terms are probably lucky, so they are drawn lower and harder.
_SHRINKAGE = 0.95
_SHRINKAGE_IN_DOUBT = 0.6
_WEIGHT_IN_DOUBT = 4
_LEAST_EVIDENCE = 1.0  # nats
_EVIDENCE_BY_CHANCE = 0.3  # and more, times the root of the number of terms
_POOL_FLOOR = 0.05  # over the rows' summed curvature. From there a term that matters can still grow

# Where the classes are nearly separable, the terms share few doubtful rows, yet each counts its parameters as if it had
# them alone. Variances would come out too small, so the counts are cut by up to this share.
_SHARED_WHEN_SEPARABLE = 0.6


class Pool(IntEnum):
    """Terms whose variances are alike."""

    WORDS = 0
    INTERCEPT = 1
    CATEGORIES = 2
    NUMBER = 3
    CATEGORIES_TOGETHER = 4
    NUMBERS_TOGETHER = 5


class Priors(NamedTuple):
    """A coefficient's variance is the sum, over the shapes, of its term's scale times its entry in the spectra."""

    scales: Floats  # (SHAPES, terms)
    spectra: Floats  # (SHAPES, all coefficients)
    pools: Integers  # (terms,)

    @classmethod
    def at_start(cls, design: TermDesign) -> Priors:
        """For a design without interactions."""
        scales = np.empty((SHAPES, len(design.keys)))
        scales.T[:] = np.multiply(_FIRST_VARIANCES, min(1, _STRONG_COLUMNS / max(1, len(design.axes.marginals))))
        scales[:, : design.intercept] = _FIRST_WORD_VARIANCE
        scales[:, design.intercept] = _INTERCEPT_VARIANCE
        of_words = np.zeros((SHAPES, sum(design.vocabularies)))
        of_words[LINE] = 1
        spectra = np.hstack([of_words, *map(design.axes.spectra_of, design.keys[design.intercept :])])
        return cls(scales, spectra, np.array([_pool_of(design, term) for term in range(len(design.keys))]))

    def with_last_term(self, design: TermDesign, scales: Floats) -> Priors:
        """For a design that has one more term."""
        return Priors(
            np.column_stack([self.scales, scales]),
            np.hstack([self.spectra, design.axes.spectra_of(design.keys[-1])]),
            np.append(self.pools, _pool_of(design, len(design.keys) - 1)),
        )

    def variances(self, design: TermDesign) -> Floats:
        counts = np.diff(design.table.first_coefficients)
        return (self.scales.repeat(counts, axis=1) * self.spectra).sum(axis=0)

    def updated(self, design: TermDesign, fields: Floats, evidence: float, skill: float) -> Priors:
        """After a sweep.

        fields: (CoefficientField, planes, all coefficients). evidence: the log of the model's Bayes factor against the
        class prior. skill: one less the training loss over that of the class prior.
        """
        coefficients, curvatures, overlaps = fields
        variances = self.variances(design)
        starts = design.table.first_coefficients[:-1]
        squares = (coefficients**2).sum(axis=0) / variances**2
        determined = (curvatures / (1 + variances * curvatures * overlaps)).sum(axis=0)
        sums_of_squares = self.scales**2 * np.add.reduceat(self.spectra * squares, starts, axis=1)
        parameters = self.scales * np.add.reduceat(self.spectra * determined, starts, axis=1)
        parameters *= 1 - _SHARED_WHEN_SEPARABLE * max(0.0, skill) ** 2

        by_chance = _LEAST_EVIDENCE + _EVIDENCE_BY_CHANCE * math.sqrt(len(self.pools))
        doubt = (1 - math.tanh((evidence - by_chance) / 2)) / 2
        sizes = np.bincount(self.pools)[self.pools]
        log_sums = np.array([np.bincount(self.pools, logs) for logs in np.log(self.scales)])
        pooled = np.exp(log_sums[:, self.pools] / sizes) * (_SHRINKAGE + doubt * (_SHRINKAGE_IN_DOUBT - _SHRINKAGE))
        pooled += _POOL_FLOOR / (1 + curvatures[:, starts[design.intercept]].mean()) / np.sqrt(sizes)
        pool_weight = 1 + doubt * (_WEIGHT_IN_DOUBT - 1)

        scales = (sums_of_squares + pool_weight * pooled) / (parameters + pool_weight)
        scales = scales.clip(_LEAST_VARIANCE, _MOST_VARIANCE)
        scales[:, design.intercept] = _INTERCEPT_VARIANCE
        return self._replace(scales=scales)


def _pool_of(design: TermDesign, term: int) -> Pool:
    key = design.keys[term]
    if term <= design.intercept:
        return Pool.INTERCEPT if key else Pool.WORDS
    if design.axes.is_ordered(key):
        return Pool.NUMBER if len(key) == 1 else Pool.NUMBERS_TOGETHER
    return Pool.CATEGORIES if len(key) == 1 else Pool.CATEGORIES_TOGETHER

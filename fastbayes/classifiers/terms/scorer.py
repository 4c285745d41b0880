"""A sum of terms, packed for its kernel."""

from collections.abc import Mapping, Sequence

import numpy as np

from fastbayes_kernels.arrays import Floats, Records, aligned_zeros
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING
from fastbayes_kernels.scoring.feature_counts import SparseRows, weigh_sparse
from fastbayes_kernels.scoring.normalising import Output
from fastbayes_kernels.scoring.terms import (
    DENSITY_FIELDS,
    TERM,
    Density,
    PackedTerms,
    TermKind,
    score_terms,
    work_size,
)
from fastbayes_kernels.simd.vectors import LANES

from ...base.scorer import Scorer
from ...features.encoder import Encoded, Encoder
from ...features.kinds import CATEGORICAL, TEXT
from ...features.schema import Feature
from ...statistics.categories import check_cells
from ...statistics.words import split_words
from ...tables.batch import Batch
from ...tables.dictionaries import places_among
from ...tables.states import Bins, States
from .parameters import Gaussians, Lookup, SumOfTerms

_NO_WORDS = np.empty((0, 0))
_ONES = np.empty(0)  # as the values of a sparse matrix


def padded_width(classes: int) -> int:
    """Kernels take the classes a whole vector at a time."""
    return -(-classes // LANES) * LANES


def padded_table(values: Floats) -> Floats:
    table = aligned_zeros(len(values), padded_width(values.shape[1]))
    table[:, : values.shape[1]] = values
    return table


def check_table_size(lookups: Mapping[str, Lookup], classes: int) -> None:
    check_cells(sum(FIRST_CODE + len(lookup.values) for lookup in lookups.values()), padded_width(classes))


class TermScorer(Scorer):
    """Its columns are in the kernel's order: categories, numbers that are looked up, Gaussians; and then text."""

    def __init__(self, model: SumOfTerms) -> None:
        features = model.schema.features
        coded = {name: features[name] for name in model.lookups if features[name].kind == CATEGORICAL}
        texts = {name: features[name] for name in model.lookups if features[name].kind == TEXT}
        numeric = {name: features[name] for name in model.lookups if name not in coded and name not in texts}
        lookups = [model.lookups[name] for name in (*coded, *numeric)]
        numeric |= {name: features[name] for name in model.gaussians.names}
        super().__init__(model.schema, Encoder(coded, numeric, list(texts)))
        self.model = model
        self.prior = model.prior

        terms = np.zeros(len(self.encoder.features), TERM)
        terms["low"], terms["high"] = self.encoder.ranges.T
        terms["kind"][len(lookups) :] = TermKind.GAUSSIAN
        cuts = _describe_lookups(self.encoder.features, lookups, terms)
        table = _pack_lookups(lookups, self.width, terms)
        table /= model.temperature
        with np.errstate(divide="ignore"):
            intercept = padded_table(np.log(model.prior)[None])[0]
        self._packed = PackedTerms(terms, cuts, table, _pack_gaussians(model.gaussians, model.temperature), intercept)
        self._work_size = work_size(self.width)

        self._texts: list[tuple[States, Floats]] = []
        for name, feature in texts.items():
            assert feature.states is not None
            with_unknown = np.vstack([np.zeros(self.width), model.lookups[name].values / model.temperature])
            self._texts.append((feature.states, padded_table(with_unknown)))

    def score(self, encoded: Encoded, output: Output) -> int:
        batch, records, tallies = encoded
        words = self._sum_words(batch) if self._texts else _NO_WORDS
        return score_terms(records, batch.rows, self._packed, words, np.empty(self._work_size), output, tallies)

    def _sum_words(self, batch: Batch) -> Floats:
        """The terms of all text columns, as (rows, padded classes)."""
        sums = np.zeros((batch.rows, len(self._packed.intercept)))
        for position, (vocabulary, table) in enumerate(self._texts, len(self.encoder.features)):
            starts, words = split_words(batch, position)
            places = places_among(words.dictionary, vocabulary.arrow.cast(words.dictionary.type))
            rows_of_table = (places + 1)[words.indices.to_numpy()]  # the first is for unknown words
            weigh_sparse(SparseRows(starts, rows_of_table, _ONES), np.nan, table, sums)
        return sums


def _describe_lookups(features: Sequence[Feature], lookups: Sequence[Lookup], terms: Records) -> Floats:
    """Say in `terms` how each column's row of the table is found. Returns the cuts of all."""
    cuts = [np.empty(0)]
    first_cut = 0
    for feature, lookup, term in zip(features, lookups, terms):
        if lookup.grid is not None:
            term["kind"] = TermKind.GRID
            term["centre"], term["scale"], term["below"], term["above"] = lookup.grid
        elif isinstance(feature.states, Bins):
            term["kind"] = TermKind.BINS
            term["first_cut"] = first_cut
            term["cuts"] = len(feature.states.cuts)
            cuts.append(feature.states.cuts)
            first_cut += len(feature.states.cuts)
    return np.concatenate(cuts)


def _pack_lookups(lookups: Sequence[Lookup], classes: int, terms: Records) -> Floats:
    """One table for all, with a row for each code. Says in `terms` where each starts."""
    starts = np.cumsum([0, *(FIRST_CODE + len(lookup.values) for lookup in lookups)])
    terms["first_row"][: len(lookups)] = starts[:-1]
    table = aligned_zeros(max(1, int(starts[-1])), padded_width(classes))
    for lookup, start in zip(lookups, starts.tolist()):
        table[start + FIRST_CODE : start + FIRST_CODE + len(lookup.values), :classes] = lookup.values
        if lookup.if_missing is not None:
            table[start + MISSING, :classes] = lookup.if_missing
    return table


def _pack_gaussians(gaussians: Gaussians, temperature: float) -> Floats:
    scale = 1 / np.sqrt(2 * gaussians.variance.T)
    peak = np.log(scale / np.sqrt(np.pi))
    densities = np.zeros((*scale.shape, DENSITY_FIELDS))
    if gaussians.if_present is not None and gaussians.if_missing is not None:
        peak += gaussians.if_present.T
        densities[..., Density.IF_MISSING] = gaussians.if_missing.T / temperature
    densities[..., Density.MEAN] = gaussians.mean.T
    densities[..., Density.SCALE] = scale / temperature**0.5
    densities[..., Density.PEAK] = peak / temperature
    return densities

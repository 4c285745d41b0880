"""A naive Bayes model's factors, packed for the scoring kernel."""

import copy
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers, aligned_zeros
from fastbayes_kernels.columns.layout import FIRST_CODE, Columns
from fastbayes_kernels.scoring import terms as kernel
from fastbayes_kernels.scoring.feature_counts import weigh_sparse
from fastbayes_kernels.simd.vectors import LANES

from ...base.scorer import Output, Scorer
from ...features.encoder import Encoder
from ...statistics.categories import check_cells
from ...statistics.cuts import Binning
from ...tables.batch import Batch
from ...tables.states import States
from ...tables.table import Role
from .densities import Grid
from .words import word_codes

_NOTHING = np.empty((0, 0))


class Gaussians(NamedTuple):
    names: Sequence[str]
    mean: Floats  # (classes, columns)
    variance: Floats
    extent: Floats  # (2, columns)


def padded_table(logs: Floats) -> Floats:
    """With its classes padded to whole vectors."""
    table = aligned_zeros(len(logs), -(-logs.shape[1] // LANES) * LANES)
    table[:, : logs.shape[1]] = logs
    return table


class Likelihoods(Scorer):
    """Columns are in the kernel's order: categorical, numbers read as cells, Gaussian; and then text."""

    def __init__(self, classes: States, prior: Floats, inputs: Sequence[str], target: str | None) -> None:
        self.classes, self.prior, self.inputs, self.target = classes, prior, inputs, target
        with np.errstate(divide="ignore"):
            self.log_prior, self.work = padded_table(np.log(prior)[None])[0], kernel.work_size(len(classes))

    def pack(
        self,
        categorical: Mapping[str, States],
        cells: Sequence[tuple[str, Binning | Grid]] = (),
        logs: Floats | None = None,
        gaussians: Gaussians | None = None,
        words: Mapping[str, tuple[States, Floats]] | None = None,
        dates: Container[str] = (),
    ) -> Self:
        """logs: (states and cells of all those columns in turn, classes). words: vocabularies, with their logs."""
        self.cells, self.discrete, count = [own for _, own in cells], len(categorical) + len(cells), len(self.classes)
        numbers = [*(name for name, _ in cells), *(gaussians.names if gaussians else ())]
        self.used, self.words = [*categorical, *numbers, *(words or ())], []
        for vocabulary, own_logs in (words or {}).values():
            self.words.append((vocabulary, padded_table(np.vstack([np.zeros(count), own_logs]))))
        dated = {at for at, name in enumerate(numbers, len(categorical)) if name in dates} if dates else ()
        self.encoder = Encoder(list(categorical.values()), len(numbers), dated)
        self.encoder.roles += [Role.STATE] * len(self.words)
        self.attributes = attributes = np.zeros(len(categorical) + len(numbers), kernel.ATTRIBUTE)
        self.cuts = np.concatenate([np.empty(0), *(own.cuts for own in self.cells if isinstance(own, Binning))])
        self.sizes, first = [len(states) for states in categorical.values()], 0
        for at, own in enumerate(self.cells, len(categorical)):
            if isinstance(own, Binning):
                attributes[at], first = (
                    (kernel.BINNED, 0, first, len(own.cuts), own.low, own.high, 0, 0),
                    first + len(own.cuts),
                )
            else:
                attributes[at] = kernel.GRID, 0, own.below, own.above, own.low, own.high, own.centre, own.scale
            self.sizes.append(len(own.cuts) + 1 if isinstance(own, Binning) else own.below + own.above)
        check_cells(rows := sum(self.sizes) + FIRST_CODE * self.discrete, len(self.log_prior))
        self.table = aligned_zeros(rows or 1, len(self.log_prior))  # the rows for missing and unseen values stay zero
        if logs is not None and self.discrete:
            sizes = np.array(self.sizes)
            attributes["start"][: self.discrete] = (sizes + FIRST_CODE).cumsum() - sizes - FIRST_CODE
            self.table[np.arange(len(logs)) + FIRST_CODE * np.arange(1, len(sizes) + 1).repeat(sizes), :count] = logs
        self.densities = np.empty((len(attributes) - self.discrete, count, 3))
        if gaussians:
            attributes["low"][self.discrete :], attributes["high"][self.discrete :] = gaussians.extent
            attributes["kind"][self.discrete :], self.densities[..., kernel.MEAN] = kernel.GAUSSIAN, gaussians.mean.T
            self.densities[..., kernel.SCALE] = scale = 1 / np.sqrt(2 * gaussians.variance.T)
            self.densities[..., kernel.PEAK] = np.log(scale / np.sqrt(np.pi))
        return self

    def tempered(self, temperature: float) -> Self:
        """With every factor, but not the prior, raised to the power 1 / temperature."""
        if temperature == 1:
            return self
        other = copy.copy(self)
        other.table, other.densities = (
            padded_table(self.table / temperature),
            self.densities / [1, temperature**0.5, temperature],
        )
        other.words = [(vocabulary, padded_table(table / temperature)) for vocabulary, table in self.words]
        return other

    def number_ranges(self) -> Floats:
        return np.column_stack([self.attributes["low"], self.attributes["high"]])[len(self.encoder.states) :]

    def add_words(self, batch: Batch, index: int, sums: Floats) -> None:
        """Add a text column's log-likelihoods to sums (rows, padded classes)."""
        vocabulary, table = self.words[index]
        weigh_sparse(*word_codes(batch, len(self.attributes) + index, vocabulary), np.empty(0), np.nan, table, sums)

    def score(self, batch: Batch, records: Columns, output: Output, place: int, tallies: Integers) -> int:
        extra = np.zeros((batch.rows, len(self.log_prior))) if self.words else _NOTHING
        for index in range(len(self.words)):
            self.add_words(batch, index, extra)
        model = self.attributes, self.discrete, self.cuts, self.table, self.densities, self.log_prior, extra
        form, scores, best = output
        return kernel.score_rows(records, *model, batch.rows, place, form, np.empty(self.work), scores, best, tallies)

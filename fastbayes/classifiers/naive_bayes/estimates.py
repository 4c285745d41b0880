"""From statistics to probabilities: every decision of a naive Bayes fit is made here."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING
from fastbayes_kernels.statistics.histograms import COUNTS

from ...errors import InputError, quote
from ...features.kinds import CATEGORICAL
from ...statistics import moments
from ...statistics.categories import CategoryCounts
from ...statistics.cuts import METHODS, Binning, choose_bins
from ...tables.matching import by_name
from ...tables.states import States
from .densities import Grid, estimate_density
from .likelihoods import Gaussians, Likelihoods
from .options import GAUSSIAN, KDE, TEXT, Kind, Options, align
from .statistics import Statistics

_ONE_BIN = Binning(np.empty(0), np.empty(0), -1e308, 1e308)  # tells only whether a Gaussian column has a value


class Attribute(NamedTuple):
    """What a model learned of one column. Arrays have the classes on their first axis."""

    kind: str  # "categorical", "bins", "quantile", "uniform", "cuts", "gaussian", "kde" or "text"
    values: list[Any] | None = None
    cuts: Floats | None = None
    probabilities: Floats | None = None  # (classes, values or bins)
    mean: Floats | None = None
    variance: Floats | None = None
    grid: Floats | None = None
    densities: Floats | None = None  # (classes, points of the grid)
    dates: bool = False  # whether its numbers are seconds since 1970


class Estimates(Likelihoods):
    def __init__(self, statistics: Statistics, options: Options) -> None:
        super().__init__(
            statistics.classes,
            options.prior(statistics.classes, statistics.class_weights),
            statistics.inputs,
            statistics.target,
        )
        self.statistics, self.options, self.left_out = statistics, options, dict.fromkeys(statistics.ignored, "ignored")
        kinds = options.kinds_by_name(self.inputs, self.target)
        categorical = self._estimate_categories(kinds)
        default = options.continuous if options.continuous in (*METHODS, KDE) else METHODS[0]
        self.methods = {
            name: "cuts" if histogram.cuts is not None else str(kinds.get(name, default))
            for name, histogram in self._in_order(statistics.histograms)
        }
        bins = {
            name: choose_bins(statistics.histograms[name], how, options.bins)
            for name, how in self.methods.items()
            if how != KDE
        }
        found = {
            name: estimate_density(statistics.histograms[name], options.alpha)
            for name in self.methods
            if name not in bins
        }
        densities = {name: own for name, own in found.items() if own}
        self.left_out |= dict.fromkeys(found.keys() - densities.keys(), "constant")
        self.gaussians, gaps = self._estimate_gaussians(), self._gaps_by_class()
        flagged = [name for name in self.gaussians.names if name in gaps] if gaps else []
        counts = [counts for _, counts, _ in categorical.values()] + [own.counts for own in bins.values()]
        logs = [
            self._smooth(counts, [shares for _, _, shares in categorical.values()]),
            *(own for _, own in densities.values()),
        ]
        cells: list[Any] = [
            *bins.items(),
            *((name, grid) for name, (grid, _) in densities.items()),
            *((name, _ONE_BIN) for name in flagged),
        ]
        vocabularies = {name: part.sorted() for name, part in self._in_order(statistics.words) if part.values}
        words = {name: (states, self._smooth([own], [])) for name, (states, own) in vocabularies.items()}
        states = {name: states for name, (states, _, _) in categorical.items()}
        self.pack(
            states,
            cells,
            np.vstack([*logs, np.zeros((len(flagged), len(self.classes)))]),
            self.gaussians,
            words,
            statistics.dates,
        )
        for index, name in enumerate(self.used[: self.discrete] if gaps else ()):
            if name in gaps:
                self._count_gap_as_value(index, gaps[name], 1 if name in densities else self.sizes[index])

    def _gaps_by_class(self) -> dict[str, Floats]:
        """For the columns whose gaps are informative, and had some."""
        statistics, chosen = self.statistics, self.options.informative_gaps
        if not chosen:
            return {}
        names = self.inputs if chosen is True else by_name(dict.fromkeys(chosen), self.inputs, "informative_gaps")
        present = {name: part.counts.sum(axis=0) for name, part in statistics.categories.items()}
        present |= {name: part.cells[:, COUNTS:].sum(axis=0) for name, part in statistics.histograms.items()}
        present |= zip(statistics.moments.names, statistics.moments.fields[moments.WEIGHT].T)
        return {
            name: np.maximum(statistics.class_weights - present[name], 0)
            for name in names
            if name in present and statistics.missing[name]
        }

    def _count_gap_as_value(self, index: int, gaps: Floats, values: int) -> None:
        added = self.options.alpha if self.options.m is None else self.options.m / (values + 1)
        total, first = self.statistics.class_weights + added * (values + 1), self.attributes[index]["start"]
        with np.errstate(divide="ignore", invalid="ignore"):
            share, table = np.where(total > 0, (gaps + added) / total, 1 / (values + 1)), self.table[:, : len(gaps)]
            table[first + MISSING] = np.log(share)
            table[first + FIRST_CODE :][: self.sizes[index]] += np.log1p(-np.minimum(share, 1))

    def _in_order(self, store: dict[str, Any]) -> list[tuple[str, Any]]:
        return [(name, store[name]) for name in self.inputs if name in store] if store else []

    def _estimate_categories(self, kinds: dict[str, Kind]) -> dict[str, tuple[States, Floats, Floats | None]]:
        """Each column's values, their counts, and the m-estimate's prior for them if it is given."""
        given = by_name(self.options.value_priors, self.inputs, "value_priors") if self.options.value_priors else {}
        for name in given.keys() - self.statistics.categories.keys():
            raise InputError(f"value_priors are for categorical columns, and {quote(name)} is not one.")
        found: dict[str, tuple[States, Floats, Floats | None]] = {}
        for name, counts in self._in_order(self.statistics.categories):
            if counts.is_identifier and not (counts.values and name in kinds):
                self.left_out[name] = "identifier"
            elif name in given:
                states, table = _with_values(counts, given[name], name).sorted()
                found[name] = (
                    states,
                    table,
                    align(given[name], states, f"value_priors of {quote(name)}", "value"),
                )
            else:
                states, table = counts.sorted()
                found[name] = states, table, None
        return found

    def _smooth(self, counts: list[Floats], value_priors: list[Floats | None]) -> Floats:
        """The log-probabilities of several columns' values at once."""
        if not counts:
            return np.zeros((0, len(self.classes)))
        sizes = np.array([len(own) for own in counts])
        stacked, firsts = np.concatenate(counts), sizes.cumsum() - sizes
        size = sizes.repeat(sizes)[:, None]
        added = np.full(size.shape, self.options.alpha) if self.options.m is None else self.options.m / size
        for first, shares in zip(firsts.tolist(), value_priors):
            if shares is not None:
                added[first : first + len(shares), 0] = (self.options.m or 0) * shares
        stacked += added
        totals = np.add.reduceat(stacked, firsts).repeat(sizes, axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.log(np.where(totals > 0, stacked / totals, 1 / size))

    def _estimate_gaussians(self) -> Gaussians:
        sums, ddof = self.statistics.moments, self.options.ddof
        if not sums.names:
            return Gaussians([], sums.fields[0], sums.fields[0], np.empty((2, 0)))
        overall = moments.pool(sums.fields)
        varies = (overall[moments.LOW] < overall[moments.HIGH]) & (overall[moments.SQUARES] > 0)
        if not varies.all():
            self.left_out |= dict.fromkeys(sums.select(~varies).names, "constant")
            sums, overall = sums.select(varies), overall[:, varies]
        weight, mean, squares, low, high = sums.fields
        own = (low < high) & (weight > ddof) & (squares > 0)
        total = overall[moments.WEIGHT]
        mean = np.where(weight > 0, mean, overall[moments.MEAN])
        variance = np.where(own, squares, overall[moments.SQUARES]) / np.where(
            own, weight - ddof, np.where(total > ddof, total - ddof, total)
        )
        return Gaussians(sums.names, mean, variance, overall[moments.LOW :])

    @cached_property
    def described(self) -> dict[str, Attribute]:
        found, states, classes = {}, self.encoder.states, len(self.classes)
        for index, (name, size) in enumerate(zip(self.used, self.sizes)):
            values = np.exp(self.table[self.attributes[index]["start"] + FIRST_CODE :][:size, :classes].T)
            if index < len(states):
                found[name] = Attribute(CATEGORICAL, list(states[index].values), probabilities=values)
            elif isinstance(own := self.cells[index - len(states)], Grid):
                found[name] = Attribute(KDE, grid=np.convolve(own.edges(), [0.5, 0.5], "valid"), densities=values)
            elif name in self.methods:
                found[name] = Attribute(self.methods[name], cuts=own.cuts.copy(), probabilities=values)
        for name, mean, variance in zip(self.gaussians.names, self.gaussians.mean.T, self.gaussians.variance.T):
            found[name] = Attribute(GAUSSIAN, mean=mean, variance=variance)
        for name, (words, table) in zip(self.used[len(self.attributes) :], self.words):
            found[name] = Attribute(TEXT, list(words.values), probabilities=np.exp(table[1:, :classes].T))
        return {name: own._replace(dates=name in self.statistics.dates) for name, own in self._in_order(found)}


def _with_values(counts: CategoryCounts, shares: dict[Any, float], name: str) -> CategoryCounts:
    """A value that has a prior is a category, even if no row had it."""
    known = States(counts.values, counts.type).matcher
    if not (absent := [value for value in shares if known.find(value) is None]):
        return counts
    nothing = np.zeros((len(absent), counts.counts.shape[1]))
    return counts.plus(CategoryCounts(absent, pa.array(absent).type, nothing, 0), name)

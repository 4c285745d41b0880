"""From statistics to probabilities: every decision of a naive Bayes fit is made here."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from fastbayes_kernels import scoring as kernel
from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.columns import FIRST_SLOT, Columns
from fastbayes_kernels.vectors import LANES

from ..errors import InputError, quote
from ..models.scorer import Output, Scorer, aligned_zeros
from ..options import CATEGORICAL, by_name
from ..statistics import moments
from ..statistics.categories import CategoryCounts, check_cells
from ..statistics.cuts import METHODS, choose_bins
from ..tables.batch import Batch
from ..tables.encoding import Encoder
from ..tables.states import States
from .options import GAUSSIAN, Kind, Options, align
from .statistics import Statistics


class Attribute(NamedTuple):
    """What a model learned of one column. Arrays have the classes on their first axis."""

    kind: str  # "categorical", "bins", "quantile", "uniform", "cuts" or "gaussian"
    values: list[Any] | None = None
    cuts: Floats | None = None
    probabilities: Floats | None = None  # (classes, values or bins)
    mean: Floats | None = None
    variance: Floats | None = None
    dates: bool = False  # whether its numbers are seconds since 1970


class Estimates(Scorer):
    """The kernel's arrays. Columns are in its order: categorical, then binned, then Gaussian."""

    def __init__(self, statistics: Statistics, options: Options) -> None:
        self.statistics, self.options = statistics, options
        self.classes, self.inputs, self.target = statistics.classes, statistics.inputs, statistics.target
        self.prior = options.prior(self.classes, statistics.class_weights)
        self.left_out = dict.fromkeys(statistics.ignored, "ignored")
        kinds = options.kinds_by_name(self.inputs, self.target)
        categorical = self._estimate_categories(kinds)
        default = options.continuous if options.continuous in METHODS else METHODS[0]
        self.methods = {
            name: "cuts" if histogram.cuts is not None else str(kinds.get(name, default))
            for name, histogram in self._in_order(statistics.histograms)
        }
        self.bins = [choose_bins(statistics.histograms[name], how, options.bins) for name, how in self.methods.items()]
        gaussians, extent = self._estimate_gaussians()
        self.used = [*categorical, *self.methods, *gaussians]
        dates = {at for at, name in enumerate(self.used) if name in statistics.dates} if statistics.dates else ()
        self.encoder = Encoder(
            [states for states, _, _ in categorical.values()], len(self.bins) + len(gaussians), dates
        )
        self.discrete = len(categorical) + len(self.bins)
        self.attributes = attributes = np.zeros(len(self.used), kernel.ATTRIBUTE)
        attributes["low"][self.discrete :], attributes["high"][self.discrete :] = extent
        attributes["kind"][self.discrete :] = kernel.GAUSSIAN
        self.cuts = np.concatenate([np.empty(0), *(bins.cuts for bins in self.bins)])
        if self.bins:
            binned = attributes[len(categorical) : self.discrete]
            binned["kind"], binned["cuts"] = kernel.BINNED, [len(bins.cuts) for bins in self.bins]
            binned["first"] = binned["cuts"].cumsum() - binned["cuts"]
            binned["low"], binned["high"] = zip(*((bins.low, bins.high) for bins in self.bins))
        padded = -(-len(self.classes) // LANES) * LANES
        self.log_prior, self.work = np.zeros(padded), kernel.work_size(len(self.classes))
        with np.errstate(divide="ignore", invalid="ignore"):
            self.log_prior[: len(self.classes)] = np.log(self.prior)
            counts = [counts for _, counts, _ in categorical.values()] + [bins.counts for bins in self.bins]
            self.table = self._estimate_table(counts, [shares for _, _, shares in categorical.values()], padded)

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

    def _estimate_table(self, counts: list[Floats], value_priors: list[Floats | None], padded: int) -> Floats:
        """All discrete columns at once. Each begins with zero rows, for missing and unseen values."""
        if not counts:
            return np.zeros((1, padded))
        classes, sizes = len(self.classes), np.array([len(own) for own in counts])
        starts = (sizes + FIRST_SLOT).cumsum() - sizes - FIRST_SLOT
        check_cells(int(starts[-1] + sizes[-1]), padded)
        self.attributes["start"][: self.discrete] = starts
        stacked, firsts = np.concatenate(counts), sizes.cumsum() - sizes
        size = sizes.repeat(sizes)[:, None]
        added = np.full(size.shape, self.options.alpha) if self.options.m is None else self.options.m / size
        for first, shares in zip(firsts.tolist(), value_priors):
            if shares is not None:
                added[first : first + len(shares), 0] = (self.options.m or 0) * shares
        stacked += added
        totals = np.add.reduceat(stacked, firsts).repeat(sizes, axis=0)
        table = aligned_zeros(len(stacked) + FIRST_SLOT * len(sizes), padded)
        rows = np.arange(len(stacked)) + (starts + FIRST_SLOT - firsts).repeat(sizes)
        table[rows, :classes] = np.log(np.where(totals > 0, stacked / totals, 1 / size))
        return table

    def _estimate_gaussians(self) -> tuple[Any, Any]:
        sums, ddof = self.statistics.moments, self.options.ddof
        self.densities = np.empty((0, len(self.classes), 3))
        if not sums.names:
            return [], (0, 0)
        overall = moments.pool(sums.fields)
        varies = (overall[moments.LOW] < overall[moments.HIGH]) & (overall[moments.SQUARES] > 0)
        if not varies.all():
            self.left_out |= dict.fromkeys(sums.select(~varies).names, "constant")
            sums, overall = sums.select(varies), overall[:, varies]
        weight, mean, squares, low, high = sums.fields
        own = (low < high) & (weight > ddof) & (squares > 0)
        total = overall[moments.WEIGHT]
        self.mean = np.where(weight > 0, mean, overall[moments.MEAN])
        self.variance = np.where(own, squares, overall[moments.SQUARES]) / np.where(
            own, weight - ddof, np.where(total > ddof, total - ddof, total)
        )
        self.densities = np.empty((len(sums.names), len(self.classes), 3))
        self.densities[..., kernel.MEAN] = self.mean.T
        self.densities[..., kernel.SCALE] = scale = 1 / np.sqrt(2 * self.variance.T)
        self.densities[..., kernel.PEAK] = np.log(scale / np.sqrt(np.pi))
        return sums.names, overall[moments.LOW :]

    def score(self, batch: Batch, records: Columns, output: Output, place: int, tallies: Integers) -> int:
        model = self.attributes, self.discrete, self.cuts, self.table, self.densities, self.log_prior
        form, scores, best = output
        return kernel.score_rows(records, *model, batch.rows, place, form, np.empty(self.work), scores, best, tallies)

    @cached_property
    def described(self) -> dict[str, Attribute]:
        found, states = {}, self.encoder.states
        for index, name in enumerate(self.used):
            first = self.attributes[index]["start"] + FIRST_SLOT
            if index < len(states):
                logs = self.table[first : first + len(states[index]), : len(self.classes)]
                found[name] = Attribute(CATEGORICAL, list(states[index].values), probabilities=np.exp(logs.T))
            elif index < self.discrete:
                cuts = self.bins[index - len(states)].cuts
                logs = self.table[first : first + len(cuts) + 1, : len(self.classes)]
                found[name] = Attribute(self.methods[name], cuts=cuts.copy(), probabilities=np.exp(logs.T))
            else:
                column = index - self.discrete
                found[name] = Attribute(GAUSSIAN, mean=self.mean[:, column], variance=self.variance[:, column])
        return {name: own._replace(dates=name in self.statistics.dates) for name, own in self._in_order(found)}


def _with_values(counts: CategoryCounts, shares: dict[Any, float], name: str) -> CategoryCounts:
    """A value that has a prior is a category, even if no row had it."""
    known = States(counts.values, counts.type).matcher
    if not (absent := [value for value in shares if known.find(value) is None]):
        return counts
    nothing = np.zeros((len(absent), counts.counts.shape[1]))
    return counts.plus(CategoryCounts(absent, pa.array(absent).type, nothing, 0), name)

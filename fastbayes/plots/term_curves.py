"""The term of one column: a step curve for a number or a date, and bars for categories or words."""

import numpy as np
lazy from matplotlib.axes import Axes

from fastbayes_kernels.arrays import Floats, Integers

from .figures import GREY, INK, label_dates, largest, short
from .term_parts import DEVIATIONS_IN_BAND, DrawnAxis, DrawnClasses, DrawnTerm

_END_BIN = 0.08  # the most that an open bin takes, as a share of the span of the cuts
_CROWDED = 0.12  # of an even axis, if half of the bins lie within it
_MOST_TICKS = 5
_DENSITY_BARS = 40
_DENSITY_HEIGHT = 0.25  # of the panel
_MOST_BARS = 16
_GROUP_HEIGHT = 0.8  # of one category's bars together, where categories are 1 apart


def _values_and_margins(term: DrawnTerm, classes: DrawnClasses) -> tuple[Floats, Floats]:
    """Both as (classes, places)."""
    assert term.stderr is not None
    return term.values.T[classes.places], DEVIATIONS_IN_BAND * term.stderr.T[classes.places]


def draw_steps(axes: Axes, term: DrawnTerm, classes: DrawnClasses) -> None:
    """The last place is that of missing values, which is drawn beside the curve if training had any."""
    (axis,) = term.axes
    edges = _edges_of(axis)
    axes.locator_params(axis="x", nbins=_MOST_TICKS)
    if len(edges) == 2:
        axes.set_xticks([edges.mean()], ["present"])
    elif axis.kind == "date":
        label_dates(axes, edges[-1] - edges[0])
    else:
        _spread_crowded_bins(axes, edges)
    axes.set_xlim(edges[0], edges[-1])
    axes.axhline(0, color=GREY, lw=0.6)
    values, margins = _values_and_margins(term, classes)
    for colour, (curve, margin) in enumerate(zip(values[:, :-1], margins[:, :-1])):
        axes.stairs(curve + margin, edges, baseline=curve - margin, fill=True, color=f"C{colour}", alpha=0.2, lw=0)
        axes.stairs(curve, edges, baseline=None, color=f"C{colour}", lw=1.4)
    axes.use_sticky_edges = False

    # From here on, x runs from 0 to 1 across the curve, whatever its scale.
    across = axes.transLimits.transform(axes.transScale.transform(np.column_stack([edges, 0 * edges])))[:, 0]
    _draw_density(axes, across, term.shares[:-1])
    if term.shares[-1] > 0:
        _draw_missing(axes, values[:, -1], margins[:, -1], term.shares[-1])


def _edges_of(axis: DrawnAxis) -> Floats:
    """The open bins end with the training range, unless they would then dwarf the others."""
    assert axis.cuts is not None
    cuts = axis.cuts
    low, high = axis.range or (cuts.min(initial=0), cuts.max(initial=0))
    if not len(cuts):
        return np.array([low, high if high > low else low + max(1, abs(low))])
    reach = (cuts[-1] - cuts[0]) * max(_END_BIN, 1 / len(cuts))
    if not reach:  # there is one cut
        reach = high - low or max(1, abs(cuts[0]))
    # A user's cuts may lie beyond the range.
    first = max(low, cuts[0] - reach) if low < cuts[0] else cuts[0] - reach / 2
    last = min(high, cuts[-1] + reach) if high > cuts[-1] else cuts[-1] + reach / 2
    return np.concatenate([[first], cuts, [last]])


def _spread_crowded_bins(axes: Axes, edges: Floats) -> None:
    """A long tail would squeeze most bins into a sliver, so far from zero the scale becomes logarithmic."""
    lower, upper = np.quantile(edges, [0.25, 0.75])
    if upper - lower < _CROWDED * (edges[-1] - edges[0]) and lower < upper - lower:
        small = np.quantile(abs(edges[edges != 0]), 0.15)
        axes.set_xscale("symlog", linthresh=10 ** np.round(np.log10(small)), linscale=0.5)
        axes.xaxis.set_major_formatter("{x:,.10g}")  # the default would be a formula


def _draw_density(axes: Axes, across: Floats, shares: Floats) -> None:
    """A histogram along the foot of the panel. across: the bins' edges, from 0 to 1.

    Its heights are square roots, or one common value such as zero would hide all the rest.
    """
    bars = np.linspace(0, 1, _DENSITY_BARS + 1)
    cumulative = np.interp(bars, across, np.append(0, shares.cumsum()))
    heights = np.sqrt(abs(np.diff(cumulative)))
    if heights.any():
        heights *= _DENSITY_HEIGHT / heights.max()
        steps = np.append(heights, 0)
        axes.fill_between(bars, steps, step="post", transform=axes.transAxes, color=GREY, alpha=0.35, lw=0, zorder=0)


def _draw_missing(axes: Axes, values: Floats, margins: Floats, share: float) -> None:
    beside = axes.inset_axes((1.07, 0, 0.1, 1), sharey=axes)
    for colour, (value, margin) in enumerate(zip(values, margins)):
        beside.errorbar(colour, value, margin, fmt="o", ms=3, lw=1, color=f"C{colour}")
    beside.axhline(0, color=GREY, lw=0.6)
    beside.set_xlim(-1, len(values))
    beside.set_xticks([(len(values) - 1) / 2], [f"missing\n{_percent(share)}"], size=7)
    beside.tick_params(left=False, labelleft=False)
    beside.spines[["top", "right", "left"]].set_visible(False)


def draw_bars(axes: Axes, term: DrawnTerm, classes: DrawnClasses) -> None:
    """Each label has its share of the rows at the right."""
    (axis,) = term.axes
    values, margins = _values_and_margins(term, classes)
    kept = _places_to_draw(term, values)
    tops = np.arange(len(kept)) - _GROUP_HEIGHT / 2
    height = _GROUP_HEIGHT / len(values)
    whiskers = {"lw": 0.7, "ecolor": INK if len(values) == 1 else GREY}
    for colour, (of_class, margin) in enumerate(zip(values[:, kept], margins[:, kept])):
        axes.barh(tops + height * (colour + 0.5), of_class, height, xerr=margin, color=f"C{colour}", error_kw=whiskers)
    axes.axvline(0, color=GREY, lw=0.6)
    axes.set_yticks(range(len(kept)), [short(axis.labels[place], 20) for place in kept], size=7)
    axes.set_ylim(max(1, len(kept)) - 0.5, -0.5)
    axes.use_sticky_edges = False

    beside = axes.secondary_yaxis("right")
    beside.set_ticks(range(len(kept)), [_percent(share) for share in term.shares[kept]], size=7, color="dimgrey")
    beside.tick_params(length=0)
    beside.spines["right"].set_visible(False)
    hidden = np.count_nonzero(term.shares) - len(kept)
    if hidden:
        axes.set_xlabel(f"and {hidden:,} more {'words' if axis.kind == 'text' else 'values'}", size=7)


def _places_to_draw(term: DrawnTerm, values: Floats) -> Integers:
    """The strongest words or the commonest categories, from the highest value down. values: (classes, places)."""
    strengths = abs(values).max(axis=0)
    interest = strengths if term.axes[0].kind == "text" else term.shares
    kept = largest(interest, _MOST_BARS if len(values) == 1 else _MOST_BARS // 2)
    kept = kept[term.shares[kept] > 0]
    return kept[np.argsort(-values[0, kept], kind="stable")]


def _percent(share: float) -> str:
    return f"{share:.0%}" if share >= 0.1 else f"{100 * share:.2g}%"

"""An interaction as heat maps."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
lazy from matplotlib.axes import Axes

from fastbayes_kernels.arrays import Floats, Integers

from ..tables.states import Bins
from .figures import INK, largest, short
from .term_parts import DrawnAxis, DrawnClasses, DrawnTerm

_MOST_TICKS = 12
_MOST_PLACES = 40  # of an axis of categories
_LARGEST_DOT = 30  # square points


class HeatMap(NamedTuple):
    """A pair's table for one class, or a slice of a triple's."""

    caption: str
    axes: Sequence[DrawnAxis]  # along x and along y
    values: Floats  # (x, y)
    shares: Floats
    limit: float  # of the colours, which is the same for all maps of a term


def heat_maps_of(term: DrawnTerm, classes: DrawnClasses, most: int) -> list[HeatMap]:
    """For a pair, those of the classes that it moves most. For a triple, the fullest slices of one such class."""
    values = np.moveaxis(term.values, -1, 0)[classes.places]
    limit = float(abs(values[:, term.shares > 0]).max(initial=0)) or 1.0
    effects = (values**2 * term.shares).reshape(len(values), -1).sum(axis=1)
    captions = [f"class {name}" for name in classes.names] if len(values) > 1 else [""]
    if len(term.axes) == 2:
        return [HeatMap(captions[one], term.axes, values[one], term.shares, limit) for one in largest(effects, most)]

    strongest = int(effects.argmax())
    totals = [np.moveaxis(term.shares, position, 0).sum(axis=(1, 2)) for position in range(3)]
    sliced = int(np.argmin([np.count_nonzero(along) for along in totals]))
    across = term.axes[sliced]
    others = [axis for position, axis in enumerate(term.axes) if position != sliced]
    maps = []
    for place in _fullest(totals[sliced], most):
        where = f"{short(across.column, 16)}: {short(across.labels[place], 24)}"
        caption = f"{captions[strongest]}, {where}".removeprefix(", ")
        table = values[strongest].take(place, sliced)
        maps.append(HeatMap(caption, others, table, term.shares.take(place, sliced), limit))
    return maps


def _fullest(totals: Floats, most: int) -> Integers:
    """In their own order, and without any that has no rows."""
    places = largest(totals, most)
    return places[totals[places] > 0]


def draw_heat_map(axes: Axes, heat_map: HeatMap) -> None:
    """A cell without training rows is blank, and a dot's area shows how many another had."""
    x_axis, y_axis = heat_map.axes
    columns = _places_along(x_axis, heat_map.shares.sum(axis=1))
    rows = _places_along(y_axis, heat_map.shares.sum(axis=0))
    cells = np.ix_(columns, rows)
    shares = heat_map.shares[cells].T
    values = np.ma.masked_where(shares == 0, heat_map.values[cells].T)

    # The middle of these colours is grey, so that a value of zero does not look blank.
    mesh = axes.pcolormesh(values, cmap="coolwarm", vmin=-heat_map.limit, vmax=heat_map.limit)
    y, x = np.nonzero(shares)
    largest_dot = _LARGEST_DOT * min(1, _MOST_TICKS / max(shares.shape)) ** 2
    axes.scatter(x + 0.5, y + 0.5, largest_dot * shares[y, x] / shares.max(), color=INK, alpha=0.4, lw=0)
    axes.set_xticks(*_ticks(x_axis, columns), size=7, rotation=40, ha="right", rotation_mode="anchor")
    axes.set_yticks(*_ticks(y_axis, rows), size=7)
    axes.set_xlabel(short(x_axis.column, 30), size=8)
    axes.set_ylabel(short(y_axis.column, 30), size=8)
    axes.figure.colorbar(mesh, cax=axes.inset_axes((1.02, 0, 0.03, 1))).ax.tick_params(labelsize=7)


def _places_along(axis: DrawnAxis, totals: Floats) -> Integers:
    """Every bin stays, so that the cuts run on without a break."""
    if axis.cuts is None:
        return _fullest(totals, _MOST_PLACES)
    return np.arange(len(totals) if totals[-1] else len(totals) - 1)


def _ticks(axis: DrawnAxis, places: Integers) -> tuple[list[float], list[str]]:
    """Cuts are written between their cells, and other labels at the middle."""
    if axis.cuts is None:
        step = -(-len(places) // (2 * _MOST_TICKS))
        middles = np.arange(len(places)) + 0.5
        return middles[::step].tolist(), [short(axis.labels[place], 14) for place in places[::step]]
    cuts = Bins(axis.cuts, axis.kind == "date").written_cuts
    chosen = range(0, len(cuts), max(1, -(-len(cuts) // _MOST_TICKS)))
    positions = [index + 1.0 for index in chosen]
    labels = [cuts[index] for index in chosen]
    if len(places) == len(axis.labels):
        return [*positions, len(places) - 0.5], [*labels, axis.labels[-1]]
    return positions, labels

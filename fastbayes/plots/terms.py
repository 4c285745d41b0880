"""The terms of an additive classifier, each in a panel or a few."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure
lazy from matplotlib.patches import Patch

from fastbayes_kernels.arrays import Floats

from ..atomic_write import PathLike
from .figures import drawing, short
from .term_curves import draw_bars, draw_steps
from .term_maps import HeatMap, draw_heat_map, heat_maps_of
from .term_parts import DrawnClasses, DrawnTerm

_MOST_PANELS = 24  # of an overview
_PANELS_ACROSS = 3
_MOST_CLASSES = 6
_MAPS_IN_OVERVIEW = {2: 1, 3: 2}  # of a pair, and of a triple
_MOST_MAPS = 12


class _TermPanel(NamedTuple):
    name: str
    term: DrawnTerm
    heat_map: HeatMap | None = None


def draw_terms(
    terms: Mapping[str, DrawnTerm], classes: Sequence[object], prior: Floats, path: PathLike | None, is_overview: bool
) -> Figure:
    """An overview has only the first terms, and few maps of each interaction."""
    shown = DrawnClasses.among(classes, prior, _MOST_CLASSES)
    panels = _panels_of(terms, shown, is_overview)
    columns = min(_PANELS_ACROSS, max(1, len(panels)))
    rows = max(1, math.ceil(len(panels) / columns))

    with drawing(path, figsize=(4.6 * columns, 0.7 + 3.0 * rows), layout="constrained") as figure:
        for number, panel in enumerate(panels, 1):
            _draw_panel(figure.add_subplot(rows, columns, number), panel, shown)
        labels = shown.names if len(classes) > 2 else []
        handles = [Patch(color=f"C{colour}") for colour in range(len(labels))]
        title = _heading(classes) if panels else "The model has no terms"
        figure.legend(handles, labels, title=title, loc="outside upper center", ncols=2 * columns, frameon=False)
    return figure


def _heading(classes: Sequence[object]) -> str:
    if len(classes) == 2:
        return f"Log-odds of {short(classes[1], 20)} against {short(classes[0], 20)}, with 95% intervals"
    return "Log-odds against the mean of the classes, with 95% intervals"


def _panels_of(terms: Mapping[str, DrawnTerm], classes: DrawnClasses, is_overview: bool) -> list[_TermPanel]:
    panels = []
    for name, term in terms.items():
        if len(term.axes) == 1:
            panels.append(_TermPanel(name, term))
        else:
            maps = heat_maps_of(term, classes, _MAPS_IN_OVERVIEW[len(term.axes)] if is_overview else _MOST_MAPS)
            panels += [_TermPanel(name, term, heat_map) for heat_map in maps]
    return panels[:_MOST_PANELS] if is_overview else panels


def _draw_panel(axes: Axes, panel: _TermPanel, classes: DrawnClasses) -> None:
    name, term, heat_map = panel
    caption = f"importance {term.importance:.2f}"
    if heat_map is not None:
        draw_heat_map(axes, heat_map)
        caption = f"{caption}, {heat_map.caption}".removesuffix(", ")
    else:
        draw = draw_bars if term.axes[0].cuts is None else draw_steps
        draw(axes, term, classes)
        axes.spines[["top", "right"]].set_visible(False)
    axes.set_title(short(name, 48), pad=14)
    axes.text(0.5, 1.02, caption, transform=axes.transAxes, ha="center", size=7, color="dimgrey")

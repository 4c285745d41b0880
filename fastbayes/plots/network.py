"""A network's graph, with each variable's probabilities as bars. Lengths are in inches."""

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from ..atomic_write import PathLike
from ..errors import FastBayesError, TooLargeError
from ..network.answer import Answer
from ..network.evidence import read_evidence
from .figures import BLUE, GREY, INK, ORANGE, as_svg, drawing, short
from .layers import Layers, lay_out

if TYPE_CHECKING:
    from ..network.model import Network

MOST_VARIABLES, _MOST_IN_NOTEBOOK, _MOST_EDGES = 500, 100, 2000
_MOST_BARS = 8
_TITLE, _ROW, _BAR, _FIGURE, _LETTER, _BETWEEN, _MARGIN = 0.22, 0.15, 0.5, 0.46, 0.062, 0.55, 0.2


def for_notebook(network: "Network") -> str | None:
    try:
        return as_svg(network.plot()) if len(network.variables) <= _MOST_IN_NOTEBOOK else None
    except FastBayesError:
        return None


def _bars(answer: Answer) -> list[tuple[str, float]]:
    bars = [(short(state, 22), p) for state, p in answer.items()]
    if len(bars) <= _MOST_BARS:
        return bars
    kept = [bars[at] for at in sorted(np.argsort(-answer.values, kind="stable")[: _MOST_BARS - 1])]
    return [*kept, (f"{len(bars) - len(kept)} others", max(0.0, 1 - sum(p for _, p in kept)))]


def draw_network(
    network: "Network", path: PathLike | None, evidence: Any, method: str, sampling: dict[str, Any]
) -> Any:
    graph, definition = network.graph, network._solver.definition
    if len(graph.variables) > MOST_VARIABLES or len(graph.edges) > _MOST_EDGES:
        raise TooLargeError(
            f"The network has {len(graph.variables):,} variables and {len(graph.edges):,} edges; a picture takes up to "
            f"{MOST_VARIABLES} and {_MOST_EDGES:,}. Query the variables that matter."
        )
    with drawing(path) as figure:
        observed = {definition.names[variable] for variable in read_evidence(definition, evidence).variables}
        bars = {name: _bars(answer) for name, answer in network.marginals(evidence, method, **sampling).items()}
        widths = {
            name: max(
                0.16 + 1.35 * _LETTER * len(short(name, 30)),
                0.16 + _LETTER * max(len(label) for label, _ in own) + _BAR + _FIGURE,
            )
            for name, own in bars.items()
        }
        heights = {name: _TITLE + _ROW * len(own) + 0.06 for name, own in bars.items()}
        layers = lay_out(graph, widths)
        depths = [
            max((heights[n] for n in bars if layers.level[n] == d), default=0)
            for d in range(max(layers.level.values()) + 1)
        ]
        tops = np.cumsum([0, *np.add(depths, _BETWEEN)]).tolist()
        edges = [
            x + side * (widths[item] if isinstance(item, str) else 0) / 2
            for item, x in layers.x.items()
            for side in (-1, 1)
        ]
        limits = (min(edges) - _MARGIN, max(edges) + _MARGIN), (tops[-1] - _BETWEEN + _MARGIN, -_MARGIN)
        figure.set_size_inches(*(abs(high - low) for low, high in limits))
        axes = figure.add_axes((0, 0, 1, 1), xlim=limits[0], ylim=limits[1])
        axes.set_axis_off()
        _draw_edges(axes, network, layers, tops, widths, heights)
        for name, own in bars.items():
            corner = layers.x[name] - widths[name] / 2, tops[layers.level[name]]
            _draw_variable(axes, name, own, corner, widths[name], heights[name], ORANGE if name in observed else BLUE)
    return figure


def _draw_edges(
    axes: Any,
    network: "Network",
    layers: Layers,
    tops: list[float],
    widths: dict[str, float],
    heights: dict[str, float],
) -> None:
    from matplotlib.patches import FancyArrowPatch
    from matplotlib.path import Path

    def port(name: str, edge: tuple[str, str], edges: list[tuple[str, str]], step: int) -> float:
        """Edges meet a box side by side, in the order in which they leave it."""
        edges = sorted(edges, key=lambda own: layers.x[layers.routes[own][step]])
        return layers.x[name] + widths[name] * ((edges.index(edge) + 1) / (len(edges) + 1) - 0.5)

    for edge, route in layers.routes.items():
        (parent, child), first = edge, layers.level[edge[0]]
        xs = [port(parent, edge, [(parent, other) for other in network.graph.children[parent]], 1)]
        xs += [layers.x[bend] for bend in route[1:-1]]
        xs.append(port(child, edge, [(other, child) for other in network.graph.parents[child]], -2))
        points, codes = [(xs[0], tops[first] + heights[parent])], [Path.MOVETO]
        for depth, (upper, lower) in enumerate(pairwise(xs), first + 1):
            start, middle, end = tops[depth] - _BETWEEN, tops[depth] - _BETWEEN / 2, tops[depth] - 0.09
            points += [(upper, start), (upper, middle), (lower, middle - 0.09), (lower, end)]
            codes += [Path.LINETO, *[Path.CURVE4] * 3]
        route_path = Path([*points, (xs[-1], tops[layers.level[child]])], [*codes, Path.LINETO])
        axes.add_artist(
            FancyArrowPatch(
                path=route_path,
                arrowstyle="-|>",
                mutation_scale=11,
                color="#5f6368",
                lw=0.8,
                ls="--" if edge in network.graph.undecided else "-",
            )
        )


def _draw_variable(
    axes: Any,
    name: str,
    bars: list[tuple[str, float]],
    corner: tuple[float, float],
    width: float,
    height: float,
    colour: str,
) -> None:
    from matplotlib.patches import Rectangle

    left, top = corner
    axes.add_artist(Rectangle(corner, width, height, facecolor="white", edgecolor=colour, lw=0.9))
    axes.add_artist(Rectangle(corner, width, _TITLE, facecolor=colour, alpha=0.22, lw=0))
    axes.text(
        left + width / 2, top + _TITLE / 2, short(name, 30), ha="center", va="center", size=8, weight="bold", color=INK
    )
    start = left + width - _FIGURE - _BAR
    for row, (label, p) in enumerate(bars):
        y = top + _TITLE + 0.03 + _ROW * (row + 0.5)
        axes.text(left + 0.05, y, label, va="center", size=7, color=INK)
        axes.add_artist(Rectangle((start, y - 0.05), _BAR, 0.1, facecolor=GREY, alpha=0.2, lw=0))
        axes.add_artist(Rectangle((start, y - 0.05), _BAR * p, 0.1, facecolor=colour, lw=0))
        axes.text(left + width - 0.04, y, f"{p:.1%}", ha="right", va="center", size=7, color=INK)

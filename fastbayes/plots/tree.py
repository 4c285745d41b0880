"""A decision tree, its attributes' strengths, and their derivatives."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
lazy from matplotlib.axes import Axes
lazy from matplotlib.figure import Figure

from fastbayes_kernels.arrays import Floats

from ..atomic_write import PathLike
from .figures import BLUE, GREY, INK, ORANGE, drawing, short

_MOST_LEAVES = 40
_MOST_BARS = 40
_MOST_PANELS = 12
_COLUMN_INCHES = 2.6
_ROW_INCHES = 0.42
_COLOURS = 10  # in matplotlib's cycle
_NETWORKS = (("without constraints", ORANGE, -0.1), ("with constraints", BLUE, 0.1))  # title, colour and shift


@dataclass(eq=False)  # so that a node can be in a set
class DrawnNode:
    prediction: str
    class_number: int  # which chooses its colour
    support: float
    confidence: float
    attribute: str = ""  # on which it splits
    branches: list[tuple[str, DrawnNode]] = field(default_factory=list)  # each with its condition


class DerivativePanel(NamedTuple):
    attribute: str
    levels: Sequence[str]
    spread: Floats  # (without and with the constraints, low and middle and high, levels)


def draw_tree(root: DrawnNode, path: PathLike | None) -> Figure:
    """From left to right. A large tree is drawn down to its best-supported splits."""
    with drawing(path) as figure:
        axes = figure.add_axes((0, 0, 1, 1))
        painter = _TreePainter(axes, _nodes_to_open(root))
        painter.paint(root, depth=0)
        axes.set(xlim=(-0.1, painter.depth + 0.9), ylim=(painter.rows - 0.3, -0.8))
        axes.set_axis_off()
        figure.set_size_inches(_COLUMN_INCHES * (painter.depth + 1), _ROW_INCHES * (painter.rows + 0.5))
    return figure


def _nodes_to_open(root: DrawnNode) -> set[DrawnNode]:
    opened = set()
    ends = [root]
    while len(ends) < _MOST_LEAVES:
        closed = [node for node in ends if node.branches]
        if not closed:
            break
        largest = max(closed, key=lambda node: node.support)
        opened.add(largest)
        ends.remove(largest)
        ends += [child for _, child in largest.branches]
    return opened


class _TreePainter:
    """A node's x is its depth. Each end takes the next row, and a split is level with the middle of its children."""

    def __init__(self, axes: Axes, opened: set[DrawnNode]) -> None:
        self.axes = axes
        self.opened = opened
        self.rows = 0  # taken so far
        self.depth = 0  # the greatest so far

    def paint(self, node: DrawnNode, depth: int) -> float:
        """Returns the node's y."""
        return self._paint_split(node, depth) if node in self.opened else self._paint_end(node, depth)

    def _paint_end(self, node: DrawnNode, depth: int) -> float:
        text = f"{short(node.prediction, 20)}: {node.confidence:.0%} of {node.support:,.0f}"
        if node.branches:
            text += " …"
        box = {"boxstyle": "round", "fc": f"C{node.class_number % _COLOURS}", "alpha": 0.3, "lw": 0}
        y = self.rows
        self.axes.text(depth, y, text, bbox=box, va="center", size=8, color=INK)
        self.rows += 1
        self.depth = max(self.depth, depth)
        return y

    def _paint_split(self, node: DrawnNode, depth: int) -> float:
        child_ys = [self.paint(child, depth + 1) for _, child in node.branches]
        y = sum(child_ys) / len(child_ys)
        for (condition, _), child_y in zip(node.branches, child_ys):
            self.axes.plot([depth + 0.1, depth + 0.1, depth + 1], [y, child_y, child_y], color=GREY, lw=0.9)
            text = short(condition, 24)
            self.axes.text(depth + 0.96, child_y - 0.22, text, ha="right", va="center", size=7, color=INK)
        box = {"boxstyle": "round", "fc": "white", "ec": BLUE}
        self.axes.text(depth, y, short(node.attribute, 18), weight="bold", bbox=box, va="center", size=8, color=INK)
        return y


def draw_strengths(strengths: Mapping[str, float], path: PathLike | None) -> Figure:
    """A bar for each of the first attributes, from the top down."""
    names = list(strengths)[:_MOST_BARS]
    names.reverse()
    lengths = [strengths[name] for name in names]
    labels = [short(name, 30) for name in names]
    with drawing(path, figsize=(6, 1 + 0.25 * len(names)), layout="constrained") as figure:
        axes = figure.add_subplot(title="Decision strength", xlabel="mean |∂O/∂x|")
        axes.barh(range(len(names)), lengths, color=BLUE, tick_label=labels)
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def draw_derivatives(panels: Sequence[DerivativePanel], path: PathLike | None) -> Figure:
    """The first panels, in a grid."""
    panels = panels[:_MOST_PANELS]
    columns = 3 if len(panels) > 4 else min(2, len(panels))
    rows = math.ceil(len(panels) / columns)
    with drawing(path, figsize=(max(6, 3.4 * columns), 0.6 + 2.4 * rows), layout="constrained") as figure:
        for number, panel in enumerate(panels, 1):
            _draw_panel(figure.add_subplot(rows, columns, number), panel)
        figure.supylabel("∂O/∂x: median, and 5th to 95th percentile", size=9)
        handles, titles = figure.axes[0].get_legend_handles_labels()
        figure.legend(handles, titles, loc="outside upper center", ncols=2, frameon=False)
    return figure


def _draw_panel(axes: Axes, panel: DerivativePanel) -> None:
    positions = np.arange(len(panel.levels))
    axes.set_title(short(panel.attribute, 30))
    axes.axhline(0, color=GREY, lw=0.6)
    for (low, middle, high), (title, colour, shift) in zip(panel.spread, _NETWORKS):
        distances = abs(np.array([low, high]) - middle)
        axes.errorbar(positions + shift, middle, distances, fmt="o", ms=4, color=colour, label=title)
    labels = [short(level, 12) for level in panel.levels]
    axes.set_xticks(positions, labels, rotation=45 if len(labels) > 3 else 0, size=7)
    axes.set_xlim(-0.5, max(1, len(labels)) - 0.5)

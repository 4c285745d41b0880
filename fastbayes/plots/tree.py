"""A neural tree, its attributes' strengths, and their derivatives."""

from typing import Any

import numpy as np

from ..atomic_write import PathLike
from ..classifiers.neural_tree.saving import Fitted
from ..classifiers.neural_tree.tree import Node, describe
from .figures import BLUE, GREY, INK, ORANGE, drawing, short

_MOST_LEAVES, _MOST_BARS, _MOST_PANELS = 40, 40, 12
_COLUMN, _ROW = 2.6, 0.42  # inches


def draw_tree(fitted: Fitted, path: PathLike | None) -> Any:
    """From left to right. A large tree is drawn down to its best-supported splits."""
    attributes, opened, frontier = list(fitted.attributes.items()), set(), [fitted.root]
    while (closed := [node for node in frontier if node.children]) and len(frontier) < _MOST_LEAVES:
        opened.add(id(largest := max(closed, key=lambda node: node.counts.sum())))
        frontier = [node for node in frontier if node is not largest] + largest.children
    with drawing(path) as figure:
        axes = figure.add_axes((0, 0, 1, 1))
        ends: list[int] = []

        def place(node: Node, depth: int, limits: dict[int, Any]) -> float:
            style = {"va": "center", "size": 8, "color": INK}
            if id(node) not in opened:
                label, rows = int(node.counts.argmax()), node.counts.sum()
                text = (
                    f"{short(fitted.classes.values[label], 20)}: {node.counts[label] / rows:.0%} of {rows:,.0f}"
                    + " …" * bool(node.children)
                )
                axes.text(
                    depth,
                    len(ends),
                    text,
                    bbox={"boxstyle": "round", "fc": f"C{label % 10}", "alpha": 0.3, "lw": 0},
                    **style,
                )
                ends.append(depth)
                return len(ends) - 1
            name, states = attributes[node.attribute]
            allowed = [
                limits.get(node.attribute, True) & (node.route == branch) for branch in range(len(node.children))
            ]
            places = [
                place(child, depth + 1, limits | {node.attribute: own}) for child, own in zip(node.children, allowed)
            ]
            for y, own in zip(places, allowed):
                axes.plot([depth + 0.1, depth + 0.1, depth + 1], [np.mean(places), y, y], color=GREY, lw=0.9)
                condition = describe("", states, own, False).replace("<  <=", "to").strip().removeprefix("= ")
                axes.text(depth + 0.96, y - 0.22, short(condition, 24), ha="right", **style | {"size": 7})
            axes.text(
                depth,
                np.mean(places),
                short(name, 18),
                weight="bold",
                bbox={"boxstyle": "round", "fc": "white", "ec": BLUE},
                **style,
            )
            return float(np.mean(places))

        place(fitted.root, 0, {})
        axes.set(xlim=(-0.1, max(ends) + 0.9), ylim=(len(ends) - 0.3, -0.8))
        axes.set_axis_off()
        figure.set_size_inches(_COLUMN * (max(ends) + 1), _ROW * (len(ends) + 0.5))
    return figure


def draw_strengths(fitted: Fitted, path: PathLike | None) -> Any:
    order, names = np.argsort(-fitted.strengths)[:_MOST_BARS][::-1], list(fitted.attributes)
    with drawing(path, figsize=(6, 1 + 0.25 * len(order)), layout="constrained") as figure:
        axes = figure.add_subplot(title="Decision strength", xlabel="mean |∂O/∂x|")
        axes.barh(
            range(len(order)), fitted.strengths[order], color=BLUE, tick_label=[short(names[at], 30) for at in order]
        )
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def draw_derivatives(fitted: Fitted, path: PathLike | None) -> Any:
    order, names = np.argsort(-fitted.strengths)[:_MOST_PANELS], list(fitted.attributes)
    columns = min(len(order), 2 if len(order) <= 4 else 3)
    rows = -(-len(order) // columns)
    with drawing(path, figsize=(max(6, 3.4 * columns), 0.6 + 2.4 * rows), layout="constrained") as figure:
        for place, attribute in enumerate(order, 1):
            levels, spread, _ = fitted.derivatives[attribute]
            axes = figure.add_subplot(rows, columns, place, title=short(names[attribute], 30))
            axes.axhline(0, color=GREY, lw=0.6)
            for (low, middle, high), shift, colour, title in zip(
                spread, (-0.1, 0.1), (ORANGE, BLUE), ("without", "with")
            ):
                x, errors = np.arange(len(levels)) + shift, abs(np.array([low, high]) - middle)
                axes.errorbar(
                    x, middle, errors, fmt="o", ms=4, color=colour, label=f"{title} constraints" * (place == 1)
                )
            axes.set_xticks(
                range(len(levels)), [short(level, 12) for level in levels], rotation=45 * (len(levels) > 3), size=7
            )
            axes.set_xlim(-0.5, max(1, len(levels)) - 0.5)
        figure.supylabel("∂O/∂x: median, and 5th to 95th percentile", size=9)
        figure.legend(loc="outside upper center", ncols=2, frameon=False)
    return figure


PICTURES = {"tree": draw_tree, "strengths": draw_strengths, "derivatives": draw_derivatives}

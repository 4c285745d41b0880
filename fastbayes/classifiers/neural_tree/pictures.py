"""Hand a fitted tree to the code that draws it."""

from collections.abc import Mapping
from typing import Literal

lazy from matplotlib.figure import Figure

from ...atomic_write import PathLike
from ...features.schema import Schema
from ...plots.tree import DerivativePanel, DrawnNode, draw_derivatives, draw_strengths, draw_tree
from .parameters import FittedTree, attribute_states
from .rules import describe_branch
from .tree import Condition, Node, narrowed

TreePicture = Literal["tree", "strengths", "derivatives"]


def draw_picture(fitted: FittedTree, picture: TreePicture, path: PathLike | None) -> Figure:
    if picture == "tree":
        return draw_tree(_as_drawn(fitted.root, fitted.schema), path)
    strengths = fitted.ranked_strengths()
    if picture == "strengths":
        return draw_strengths(strengths, path)
    derivatives = dict(zip(fitted.schema.features, fitted.derivatives))
    panels = [DerivativePanel(name, derivatives[name].levels, derivatives[name].spread) for name in strengths]
    return draw_derivatives(panels, path)


def _as_drawn(root: Node, schema: Schema) -> DrawnNode:
    attributes = list(attribute_states(schema).items())

    def convert(node: Node, conditions: Mapping[int, Condition]) -> DrawnNode:
        label = int(node.counts.argmax())
        support = float(node.counts.sum())
        drawn = DrawnNode(str(schema.classes.values[label]), label, support, node.counts[label] / support)
        if node.split is None:
            return drawn
        drawn.attribute, states = attributes[node.split.attribute]
        for branch, child in enumerate(node.children):
            below = narrowed(conditions, node.split, branch)
            text = describe_branch(states, below[node.split.attribute])
            drawn.branches.append((text, convert(child, below)))
        return drawn

    return convert(root, {})

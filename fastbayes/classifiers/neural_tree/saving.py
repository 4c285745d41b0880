"""A fitted tree, and how it goes into a model file and back."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.columns.layout import FIRST_CODE

from ...base.estimator import Training
from ...base.model_files import require
from ...network.saving import states_content, states_from
from ...network.validation import check_states
from ...tables.states import Bins, States
from .derivatives import Derivatives
from .feed_forward import FeedForward
from .growing import MOST_DEPTH
from .tree import Node


class Fitted(NamedTuple):
    root: Node
    attributes: dict[str, States]
    ranges: dict[str, Floats]
    classes: States
    inputs: Sequence[str]
    target: str | None
    strengths: Floats
    derivatives: list[Derivatives]
    networks: list[FeedForward]
    steps: int
    training: Training
    left_out: dict[str, str]


def to_content(fitted: Fitted) -> dict[str, Any]:
    nodes = list(fitted.root.walk())
    return fitted._asdict() | {
        "root": {
            "counts": np.array([node.counts for node in nodes]),
            "splits": np.array([(node.attribute, len(node.children), node.had_gaps) for node in nodes]),
            "routes": np.concatenate([node.route[: None if node.children else 0] for node in nodes]),
        },
        "attributes": {name: states_content(own) for name, own in fitted.attributes.items()},
        "classes": fitted.classes.arrow,
        "networks": [(network.weights, network.biases, network.theta) for network in fitted.networks],
    }


def from_content(content: dict[str, Any]) -> Fitted:
    attributes, classes = (
        {name: states_from(name, own) for name, own in content["attributes"].items()},
        check_states("class", content["classes"]),
    )
    inputs, strengths = list(map(str, content["inputs"])), content["strengths"].astype(float).reshape(len(attributes))
    require(
        attributes and attributes.keys() <= set(inputs) and isinstance(content["target"], str | None),
        "the list of columns",
    )
    derivatives = [
        Derivatives(list(map(str, names)), spread.reshape(2, 3, len(names)), own.reshape(2))
        for names, spread, own in content["derivatives"]
    ]
    require(len(derivatives) == len(attributes), "the list of derivatives")
    return Fitted(
        _read_tree(content["root"], list(attributes.values()), len(classes)),
        attributes,
        {name: np.array(own, float).reshape(2) for name, own in content["ranges"].items()},
        classes,
        inputs,
        content["target"],
        strengths,
        derivatives,
        [FeedForward(*own) for own in content["networks"]],
        int(content["steps"]),
        Training(*content["training"]),
        dict(content["left_out"]),
    )


def _read_tree(saved: dict[str, Any], attributes: list[States], classes: int) -> Node:
    """Nodes come parents first."""
    counts, splits, routes = saved["counts"].astype(float), saved["splits"], saved["routes"]
    require(counts.shape == (len(splits), classes) and splits.dtype == routes.dtype == np.int64, "the tree's shape")
    require(((counts >= 0) & (counts < 1e200)).all() and counts.any(axis=1).all(), "a count")
    nodes, used = [Node(own) for own in counts], 0
    waiting: list[tuple[Node, int]] = []
    for node, (attribute, children, had_gaps) in zip(nodes, splits.tolist()):
        if node is not nodes[0]:
            parent, depth = waiting.pop()
            parent.children.append(node)
        depth = 0 if node is nodes[0] else depth + 1
        if children:
            require(0 <= attribute < len(attributes) and 2 <= children < len(nodes) and depth < MOST_DEPTH, "a split")
            own = attributes[attribute]
            node.attribute, node.had_gaps, node.route = (
                attribute,
                bool(had_gaps),
                routes[used : used + FIRST_CODE + len(own)],
            )
            ordered = not isinstance(own, Bins) or (children == 2 and (np.diff(node.route[FIRST_CODE:]) >= 0).all())
            onto = set(node.route.tolist()) == set(node.route[FIRST_CODE:].tolist()) == set(range(children))
            require(len(node.route) == FIRST_CODE + len(own) and ordered and onto, "a split")
            waiting, used = waiting + [(node, depth)] * children, used + len(node.route)
    require(not waiting, "the tree's shape")
    return nodes[0]

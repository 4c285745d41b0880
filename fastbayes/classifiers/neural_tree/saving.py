"""A fitted tree, and how it goes into a model file and back."""

from typing import Any, NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.columns.layout import FIRST_CODE

from ...base.contents import schema_content, schema_from
from ...base.model_files import require
from ...features.schema import Schema
from ...tables.states import Bins, States
from .derivatives import Derivatives
from .feed_forward import FeedForward
from .growing import MOST_DEPTH
from .tree import Node


class Fitted(NamedTuple):
    root: Node
    schema: Schema
    strengths: Floats
    derivatives: list[Derivatives]
    networks: list[FeedForward]
    steps: int

    @property
    def attributes(self) -> dict[str, States]:
        return {name: own.states for name, own in self.schema.features.items() if own.states is not None}


def to_content(fitted: Fitted) -> dict[str, Any]:
    nodes = list(fitted.root.walk())
    return fitted._asdict() | {
        "root": {
            "counts": np.array([node.counts for node in nodes]),
            "splits": np.array([(node.attribute, len(node.children), node.had_gaps) for node in nodes]),
            "routes": np.concatenate([node.route[: None if node.children else 0] for node in nodes]),
        },
        "schema": schema_content(fitted.schema),
        "networks": [(network.weights, network.biases, network.theta) for network in fitted.networks],
    }


def from_format_1(content: dict[str, Any]) -> dict[str, Any]:
    features = {
        name: {
            "kind": "quantile" if "cuts" in own else "categorical",
            "states": own,
            "counts": None,
            "range": content["ranges"].get(name),
            "dates": own.get("dates", False),
        }
        for name, own in content["attributes"].items()
    }
    return content | {"schema": content | {"features": features}}


def from_content(content: dict[str, Any]) -> Fitted:
    schema = schema_from(content["schema"])
    attributes = {name: own.states for name, own in schema.features.items() if own.states is not None}
    strengths = content["strengths"].astype(float).reshape(len(attributes))
    require(0 < len(attributes) == len(schema.features), "the list of columns")
    derivatives = [
        Derivatives(list(map(str, names)), spread.reshape(2, 3, len(names)), own.reshape(2))
        for names, spread, own in content["derivatives"]
    ]
    require(len(derivatives) == len(attributes), "the list of derivatives")
    return Fitted(
        _read_tree(content["root"], list(attributes.values()), len(schema.classes)),
        schema,
        strengths,
        derivatives,
        [FeedForward(*own) for own in content["networks"]],
        int(content["steps"]),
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

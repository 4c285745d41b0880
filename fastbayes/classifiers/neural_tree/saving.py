"""A fitted tree as the content of a model file, and back."""

from collections.abc import Sequence

import numpy as np

from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING, UNKNOWN

from ...base.contents import checked_weights, schema_content, schema_from
from ...base.model_files import Content, require
from ...features.kinds import CATEGORICAL, QUANTILE
from ...tables.states import Bins, States
from .derivatives import PERCENTILES, Derivatives
from .feed_forward import FeedForward, LayerParameters
from .parameters import FittedTree, attribute_states
from .tree import MOST_DEPTH, Node, Split, leaves

_LEAF = (-1, 0, False)  # in place of a split's attribute, number of children and `had_gaps`


def tree_content(fitted: FittedTree) -> Content:
    return {
        "schema": schema_content(fitted.schema),
        "root": _nodes_content(fitted.root),
        "strengths": fitted.strengths,
        "derivatives": fitted.derivatives,
        "networks": fitted.networks,
        "steps": fitted.steps,
    }


def _nodes_content(root: Node) -> Content:
    """In the order of `walk`, with the routes of the inner nodes end to end."""
    counts = []
    splits = []
    routes = [np.empty(0, np.int64)]
    for node in root.walk():
        counts.append(node.counts)
        if node.split is None:
            splits.append(_LEAF)
        else:
            splits.append((node.split.attribute, len(node.children), node.split.had_gaps))
            routes.append(node.split.route)
    return {"counts": np.array(counts), "splits": np.array(splits, np.int64), "routes": np.concatenate(routes)}


def tree_from(content: Content) -> FittedTree:
    schema = schema_from(content["schema"])
    attributes = list(attribute_states(schema).values())
    require(0 < len(attributes) == len(schema.features), "the list of columns")
    require(len(content["derivatives"]) == len(attributes), "the list of derivatives")
    return FittedTree(
        schema=schema,
        root=_nodes_from(content["root"], attributes, len(schema.classes)),
        strengths=content["strengths"].astype(float).reshape(len(attributes)),
        derivatives=[_derivatives_from(*fields) for fields in content["derivatives"]],
        networks=[LayerParameters.of(FeedForward(*fields)) for fields in content["networks"]],
        steps=int(content["steps"]),
    )


def _derivatives_from(levels: list[object], spread: np.ndarray, fluctuation: np.ndarray) -> Derivatives:
    names = [str(level) for level in levels]
    return Derivatives(names, spread.reshape(2, len(PERCENTILES), len(names)), fluctuation.reshape(2))


def _nodes_from(content: Content, attributes: Sequence[States], classes: int) -> Node:
    splits = content["splits"]
    routes = content["routes"]
    require(len(splits) and splits.dtype == routes.dtype == np.int64 and routes.ndim == 1, "the tree's shape")
    counts = checked_weights(content["counts"], (len(splits), classes))
    require(counts.any(axis=1).all(), "a count")

    nodes = [Node(node_counts) for node_counts in counts]
    first_code = 0
    for node, (attribute, children, had_gaps) in zip(nodes, splits.tolist()):
        if not children:
            continue
        require(0 <= attribute < len(attributes) and 2 <= children < len(nodes), "a split")
        states = attributes[attribute]
        route = routes[first_code : first_code + FIRST_CODE + len(states)]
        _check_route(route, states, children)
        node.split = Split(attribute, route, bool(had_gaps))
        first_code += len(route)

    root = _link(nodes, splits[:, 1].tolist())
    for leaf in leaves(root):
        is_reached = all(condition.allowed.any() for condition in leaf.conditions.values())
        require(is_reached, "a split")
    return root


def _check_route(route: np.ndarray, states: States, children: int) -> None:
    require(len(route) == FIRST_CODE + len(states), "a split")
    of_states = route[FIRST_CODE:]
    require(set(route.tolist()) == set(range(children)) and route[UNKNOWN] == route[MISSING], "a split")
    if isinstance(states, Bins):
        require(children == 2 and of_states[0] == 0 and (np.diff(of_states) >= 0).all(), "a split")


def _link(nodes: list[Node], child_counts: list[int]) -> Node:
    """Give nodes that are in the order of `walk` their children. Returns the root."""
    root = nodes[0]
    vacancies = [(root, 1)] * child_counts[0]  # a parent, and its child's depth
    for node, children in zip(nodes[1:], child_counts[1:]):
        require(vacancies, "the tree's shape")
        parent, depth = vacancies.pop()
        require(depth <= MOST_DEPTH, "the tree's depth")
        parent.children.append(node)
        vacancies += [(node, depth + 1)] * children
    require(not vacancies, "the tree's shape")
    return root


def tree_from_format_1(content: Content) -> Content:
    """Format 1 had the parts of the schema beside the rest."""
    features = {}
    for name, states in content["attributes"].items():
        features[name] = {
            "kind": QUANTILE if "cuts" in states else CATEGORICAL,
            "states": states,
            "counts": None,
            "range": content["ranges"].get(name),
            "dates": states.get("dates", False),
        }
    schema = {key: content[key] for key in ("inputs", "target", "classes", "left_out", "training")}
    return content | {"schema": schema | {"features": features}}

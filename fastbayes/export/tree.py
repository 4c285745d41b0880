"""A decision tree in SQL."""

from collections.abc import Mapping

import numpy as np
from sqlglot import exp

from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING

from ..classifiers.neural_tree.tree import Node, Split, leaves
from ..features.schema import Feature, Schema
from ..tables.states import Bins
from .classes import ClassScores
from .columns import read_code, read_number
from .expressions import Sql, case, integer, is_null, look_up, number
from .query import StagedQuery


def score_tree(query: StagedQuery, schema: Schema, root: Node) -> ClassScores:
    """It reads only the columns on which the tree splits."""
    features = list(schema.features.items())
    attributes = sorted({node.split.attribute for node in root.walk() if node.split is not None})
    columns = {attribute: _read(query, *features[attribute]) for attribute in attributes}
    all_leaves = list(leaves(root))
    places = {leaf.node: place for place, leaf in enumerate(all_leaves)}

    def descend(node: Node) -> Sql:
        split = node.split
        if split is None:
            return integer(places[node])
        tests = _tests(split, columns[split.attribute], features[split.attribute][1])
        *branches, (_, last) = [(test, descend(node.children[branch])) for branch, test in tests.items()]
        return case(branches, last)

    leaf = query.define("leaf", descend(root))
    probabilities = np.array([found.probabilities for found in all_leaves])
    best = query.define("best", look_up(probabilities.argmax(axis=1), leaf, query.dialect))
    return ClassScores(best, [look_up(values, leaf, query.dialect) for values in probabilities.T])


def _read(query: StagedQuery, name: str, feature: Feature) -> Sql:
    if isinstance(feature.states, Bins):
        return read_number(query, name, feature.states.dates)
    return read_code(query, name, feature)


def _tests(split: Split, column: Sql, feature: Feature) -> Mapping[int, Sql]:
    """The condition for each branch that a row can take."""
    route = split.route
    if not isinstance(feature.states, Bins):
        codes = {branch: np.flatnonzero(route == branch).tolist() for branch in np.unique(route).tolist()}
        return {branch: column.isin(*listed) for branch, listed in codes.items()}

    threshold = number(split.threshold(feature.states.cuts))
    outcomes = [
        (route[FIRST_CODE], column <= threshold),
        (route[-1], column > threshold),
        (route[MISSING], is_null(column)),
    ]
    by_branch: dict[int, list[Sql]] = {}
    for branch, test in outcomes:
        by_branch.setdefault(int(branch), []).append(test)
    return {branch: exp.or_(*tests) for branch, tests in by_branch.items()}

"""Greedy orders on sets of bits, against the same on Python's sets."""

import math
from itertools import combinations

import numba
import numpy as np
import pytest

from fastbayes_kernels.inference.ordering import (
    END_OF_FAMILY,
    MOST_NEIGHBOURS,
    VERTEX,
    OrderingRule,
    eliminate,
    ordering_words,
)

COUNT = 70  # a set takes two words
KEPT = [65, 7]


@numba.njit
def order(vertices, families, attempt, work, scopes):
    return eliminate(vertices, families, attempt, work, scopes)


def score(neighbours, states, vertex, rule):
    """What the rule minimises, and the product's size, which breaks ties."""
    size = states[vertex] * math.prod(states[other] for other in neighbours[vertex])
    fill = [(one, other) for one, other in combinations(neighbours[vertex], 2) if other not in neighbours[one]]
    if rule == OrderingRule.WEIGHTED_FILL:
        return sum(states[one] * states[other] for one, other in fill), size
    if rule == OrderingRule.SIZE and fill:
        return size, size
    return len(fill), size


@pytest.mark.parametrize("attempt", range(4))
def test_each_vertex_is_the_best_by_the_rule_and_the_sizes_add_up(attempt):
    generator = np.random.default_rng(attempt)
    states = generator.integers(2, 5, COUNT).tolist()
    families = [[*generator.permutation(vertex)[: generator.integers(3)].tolist(), vertex] for vertex in range(COUNT)]
    vertices = np.zeros(COUNT, VERTEX)
    vertices["states"] = states
    vertices["kept"][KEPT] = 1, 2
    listed = np.concatenate([[*family, END_OF_FAMILY] for family in families])
    scopes = np.empty((COUNT, MOST_NEIGHBOURS), np.int64)
    sizes = order(vertices, listed, attempt, np.empty(ordering_words(COUNT), np.int64), scopes.ravel())

    neighbours = {vertex: set() for vertex in range(COUNT)}
    for family in families:
        for member in family:
            neighbours[member] |= set(family) - {member}
    products = []
    messages = []
    for vertex in vertices["order"][: COUNT - len(KEPT)].tolist():
        scores = {other: score(neighbours, states, other, attempt) for other in neighbours if other not in KEPT}
        if attempt < len(OrderingRule):  # later attempts add noise
            assert scores[vertex] == min(scores.values())
        products.append(scores[vertex][1])
        messages.append(products[-1] // states[vertex])
        scope = neighbours.pop(vertex)
        assert set(scopes[vertex, : vertices["degree"][vertex]].tolist()) == scope
        for other in scope:
            neighbours[other] = (neighbours[other] | scope) - {other, vertex}
    assert set(neighbours) == set(KEPT)
    assert sizes == (sum(products), sum(messages), max(products))

"""Greedy elimination orders, fast enough to find one for every row."""

import numpy as np

from ..arrays import Integers, Records, records
from ..compiling import subroutine
from ..simd.bits import count_bits, list_bits
from ..simd.memory import scratch, window

MOST_NEIGHBOURS = 32  # a table over more variables could not be stored
VERTEX = records(
    "variable",
    "states",
    "kept",  # 0, or its place from 1 among the variables that are not eliminated
    "degree",
    "position",  # in the order
    "order",  # the vertex whose position this is
    floats=("score", "noise"),
)
_WEIGHTED_FILL, _FILL, _SIZE = range(3)


def scratch_words(variables: int) -> int:
    """The size of `eliminate`'s scratch."""
    return (variables + 1) * (variables + 63 >> 6) + 5 * variables + 4


@subroutine
def _score(vertices: Records, vertex: int, adjacency: Integers, words: int, rule: int) -> float:
    """Lower is better: the edges that eliminating this vertex would add, or the size of its table."""
    if vertices[vertex].kept:
        return np.inf
    if vertices[vertex].degree > MOST_NEIGHBOURS:
        return 1e200 * vertices[vertex].degree
    neighbours = scratch(MOST_NEIGHBOURS, np.int64)
    size, fill = float(vertices[vertex].states), 0
    for index in range(list_bits(window(adjacency, vertex * words, words), neighbours)):
        one = neighbours[index]
        own, states = window(adjacency, one * words, words), vertices[one].states
        size *= states
        for before in range(index):
            other = neighbours[before]
            weight = states * vertices[other].states if rule == _WEIGHTED_FILL else 1
            fill += (~own[other >> 6] >> (other & 63) & 1) * weight
    return (size if rule == _SIZE and fill else float(fill)) * vertices[vertex].noise + size / (size + 1e6)


@subroutine
def eliminate(
    vertices: Records, families: Integers, attempt: int, work: Integers, scopes: Integers
) -> tuple[float, float, float]:
    """Order the vertices that are not kept. Each attempt uses another rule; from the fourth on, with noise.

    families: the vertices of each factor, each list ended by -1.
    scopes: MOST_NEIGHBOURS places for each vertex, filled with its neighbours as it goes, if they fit.
    Returns the entries of all products, of all messages, and of the largest product.
    """
    count, rule = len(vertices), attempt % 3
    words = count + 63 >> 6
    adjacency, dirty = window(work, 0, (count + 1) * words), window(work, count * words, words)
    listed, winners = window(work, len(adjacency), count), window(work, len(adjacency) + count, 2 * count)
    for word in range(len(adjacency)):
        adjacency[word] = 0
    first = 0
    for index in range(len(families)):
        one = families[index]
        if one < 0:
            first = index + 1
        for before in range(first, index):
            other = families[before]
            adjacency[one * words + (other >> 6)] |= 1 << (other & 63)
            adjacency[other * words + (one >> 6)] |= 1 << (one & 63)
    steps = 0
    for vertex in range(count):
        degree = 0
        for word in range(words):
            degree += count_bits(adjacency[vertex * words + word])
        mixed = (vertex + 1) * (2 * attempt + 1) * 0x2545F4914F6CDD1D
        vertices[vertex].noise = 1 + (attempt > 2) * ((mixed ^ mixed >> 29) * 0x5851F42D4C957F2D >> 40 & 1023) / 1500
        vertices[vertex].degree, winners[count + vertex] = degree, vertex
        steps += vertices[vertex].kept == 0
    # A tournament: winners[i] is the better of winners[2i] and winners[2i + 1], and winners[1] the best of all.
    for vertex in range(count):
        vertices[vertex].score = _score(vertices, vertex, adjacency, words, rule)
        vertices[vertex].position = steps + vertices[vertex].kept - 1
    for match in range(count - 1, 0, -1):
        left, right = winners[2 * match], winners[2 * match + 1]
        winners[match] = left if vertices[left].score <= vertices[right].score else right
    products = messages = largest = 0.0
    for position in range(steps):
        vertex = winners[1]
        own, size = window(adjacency, vertex * words, words), 1.0
        vertices[vertex].position, vertices[position].order = position, vertex
        for word in range(words):
            dirty[word] = own[word]
        degree = list_bits(own, listed)
        for index in range(degree):
            one = listed[index]
            theirs, linked = window(adjacency, one * words, words), 0
            size *= vertices[one].states
            if degree <= MOST_NEIGHBOURS:
                scopes[vertex * MOST_NEIGHBOURS + index] = one
                for later in range(index + 1, degree):
                    other = listed[later]
                    if not theirs[other >> 6] >> (other & 63) & 1:  # a new edge changes its ends' common neighbours
                        for word in range(words):
                            dirty[word] |= theirs[word] & adjacency[other * words + word]
            for word in range(words):
                theirs[word] |= own[word]
                linked += count_bits(theirs[word])
            theirs[one >> 6] ^= 1 << (one & 63)
            theirs[vertex >> 6] ^= 1 << (vertex & 63)
            vertices[one].degree = linked - 2
        messages += size if degree <= MOST_NEIGHBOURS else max(size, 2.0**60)
        products, largest = products + size * vertices[vertex].states, max(largest, size * vertices[vertex].states)
        dirty[vertex >> 6] |= 1 << (vertex & 63)
        vertices[vertex].score = np.inf
        for index in range(list_bits(dirty, listed)):
            one = listed[index]
            if one != vertex:
                vertices[one].score = _score(vertices, one, adjacency, words, rule)
            match = count + one >> 1
            while match:
                left, right = winners[2 * match], winners[2 * match + 1]
                winners[match] = left if vertices[left].score <= vertices[right].score else right
                match >>= 1
    return products, messages, largest

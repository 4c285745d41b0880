import numpy as np
import pytest
from numpy.testing import assert_array_equal

from fastbayes_kernels.structure.moves import BitGraph, EdgeRules, Move, best_move, find_descendants


def random_edges(variables, share, generator):
    order = generator.permutation(variables)
    return np.triu(generator.random((variables, variables)) < share, 1)[np.ix_(order, order)]


def as_bits(matrix):
    padded = np.pad(matrix, [(0, 0), (0, -len(matrix) % 64)])
    return np.packbits(padded, axis=1, bitorder="little").view(np.int64)


def bit_graph(edges):
    children = as_bits(edges)
    return BitGraph(children, np.zeros_like(children), np.empty(3 * len(edges), np.int64))


def closure(edges):
    reached = edges.copy()
    for middle in range(len(edges)):
        reached |= np.outer(reached[:, middle], reached[middle])
    return reached


def key_of(edges, keys):
    return int(np.bitwise_xor.reduce(keys[edges]))


def legal_moves(edges, rules, gains):
    """Each with its gain and the graph that it leads to, in the order in which ties are settled."""
    for move in (Move.ADD, Move.DELETE, Move.REVERSE):
        for parent, child in np.argwhere(~edges if move == Move.ADD else edges).tolist():
            after = edges.copy()
            after[parent, child] = move == Move.ADD
            after[child, parent] |= move == Move.REVERSE
            breaks_a_rule = (after & rules.forbidden).any() or (rules.required & ~after).any()
            if not breaks_a_rule and not closure(after).diagonal().any():
                yield (move, parent, child), gains[after != edges].sum(), after


@pytest.mark.parametrize("variables", [1, 9, 70])
def test_descendants_are_the_transitive_closure(variables):
    edges = random_edges(variables, 2 / variables, np.random.default_rng(0))
    graph = bit_graph(edges)
    assert find_descendants(graph)
    assert_array_equal(graph.descendants, as_bits(closure(edges)))
    if edges.any():
        ancestor, descendant = np.argwhere(closure(edges))[-1]
        edges[descendant, ancestor] = True
        assert not find_descendants(bit_graph(edges))


@pytest.mark.parametrize("seed", range(10))
def test_moves_come_in_order_of_gain_as_each_becomes_tabu(seed):
    generator = np.random.default_rng(seed)
    edges = random_edges(6, 0.5, generator)
    has_rule = generator.random(edges.shape) < 0.2
    rules = EdgeRules(has_rule & edges, (has_rule & ~edges) | np.eye(6, dtype=bool))
    gains = generator.integers(-3, 5, edges.shape).astype(float)
    keys = generator.integers(2**62, size=edges.shape)
    least = -2.0
    tabu = []

    def choose():
        recent = np.array(tabu, np.int64)
        return best_move(gains, bit_graph(edges), rules, keys, key_of(edges, keys), recent, least, 1e-8)

    for move, gain, after in sorted(legal_moves(edges, rules, gains), key=lambda option: -option[1]):
        if gain > least:
            assert choose() == move
            tabu.append(key_of(after, keys))
    assert choose()[0] == Move.NONE

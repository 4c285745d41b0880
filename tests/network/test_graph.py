from collections import defaultdict
from itertools import combinations, permutations, product

import numpy as np
import pytest

import fastbayes as fb
from tests.network.reference import heart, posterior, random_network


def test_relatives_paths_and_colliders():
    graph = heart().graph
    assert (graph.roots, graph.leaves, graph.children["HD"]) == (["E", "D"], ["BP", "CP"], ["BP", "CP"])
    assert graph.ancestors("BP") == {"E", "D", "HD"}
    assert graph.descendants("E") == {"HD", "BP", "CP"}
    assert graph.non_descendants("HD") == {"E", "D"}
    assert graph.markov_blanket("E") == {"HD", "D"}
    assert list(graph.paths("E", "D")) == [["E", "HD", "D"]]
    assert (graph.colliders(["E", "HD", "D"]), graph.colliders(["BP", "HD", "CP"])) == (["HD"], [])


def test_a_cycle_is_named():
    with pytest.raises(fb.InputError, match=r"cycle: (\w) -> \w -> \w -> \1"):
        fb.DAG({"a": ["c"], "b": ["a"], "c": ["b"], "d": ["a"]})


@pytest.mark.parametrize("seed", range(5))
def test_d_separation_is_independence_in_a_generic_distribution(seed):
    network = random_network(seed, size=6, zeros=0, states=[2], most_parents=2)
    for one, other in combinations(network.variables, 2):
        rest = sorted(set(network.variables) - {one, other})
        for given in (own for size in range(3) for own in combinations(rest, size)):
            p = posterior(network, [one, other, *given])
            independent = np.allclose(p[0, 0] * p[1, 1], p[0, 1] * p[1, 0], rtol=1e-10, atol=0)
            assert network.graph.d_separated(one, other, given) == independent


def test_equivalence_classes_of_all_graphs_on_four_variables():
    """Graphs are equivalent if they share their skeleton and their unshielded colliders."""
    classes, pairs = defaultdict(set), list(combinations(range(4), 2))
    for order, chosen in product(permutations("abcd"), product([0, 1], repeat=6)):
        edges = frozenset((order[i], order[j]) for (i, j), present in zip(pairs, chosen) if present)
        skeleton = frozenset(map(frozenset, edges))
        colliders = {(a, b, c) for a, b in edges for c, d in edges if b == d and a != c and {a, c} not in skeleton}
        classes[skeleton, frozenset(colliders)].add(edges)
    assert len(classes) == 185
    for members in classes.values():
        graphs = [fb.DAG({name: [a for a, b in edges if b == name] for name in "abcd"}) for edges in members]
        for graph in graphs:
            assert set(graph.equivalence_class().directed) == frozenset.intersection(*members)
            assert graph.hamming_distance(graphs[0]) == 0


def test_hamming_distance_counts_pairs():
    chain, collider = fb.DAG({"b": "a", "c": "b"}), fb.DAG({"b": ["a", "c"]})
    assert (chain.hamming_distance(collider), chain.hamming_distance(collider, equivalence=False)) == (2, 1)


def test_an_undecided_edge_must_be_in_the_graph():
    with pytest.raises(fb.InputError, match="no edge from 'b' to 'a'"):
        fb.DAG({"b": "a"}, undecided=[("b", "a")])

import datetime
import pickle

import numpy as np
import pytest

import fastbayes as fb
from tests.network.reference import heart


def test_bayes_rule():
    assert fb.bayes_rule(1 / 50_000, 0.5, 1 / 20) == pytest.approx(0.0002)
    assert fb.bayes_rule({"a": 0.25, "b": 0.75}, {"a": 0.9, "b": 0.1}) == pytest.approx({"a": 0.75, "b": 0.25})
    with pytest.raises(fb.InputError, match="sum to 0.3"):
        fb.bayes_rule(0.3, 0.5)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([[0.5, 0.5], [0.5, 0.49]], "'B' given A = y sum to 0.99"),
        ([[1.5, -0.5], [0.5, 0.5]], "A = x must be numbers, zero or more"),
        ([[np.nan, 1], [0.5, 0.5]], "must be numbers"),
        ([0.5, 0.5], r"needs \(2, 2\): A, B"),
    ],
)
def test_a_bad_table_is_named(table, message):
    with pytest.raises(fb.InputError, match=message):
        fb.Network({"A": ["x", "y"], "B": ["x", "y"]}, {"B": ["A"]}, {"A": [0.5, 0.5], "B": table})


def test_rounding_in_a_row_is_corrected():
    assert fb.Network({"A": [1, 2, 3]}, {}, {"A": [0.333] * 3}).query("A").values == pytest.approx([1 / 3] * 3)


def test_a_table_too_large_is_refused_before_it_is_made():
    states = dict.fromkeys("abc", range(10_000)) | {"child": [0, 1]}
    with pytest.raises(fb.TooLargeError, match=r"'child' would have 2,000,000,000,000 entries.*134,217,728"):
        fb.Network(states, {"child": list("abc")}, {})


def test_extending_leaves_the_original_alone():
    network = heart()
    larger = network.with_variable("ECG", ["odd", "fine"], [[0.9, 0.1], [0.1, 0.9]], parents="HD")
    assert larger.query("ECG")["odd"] == pytest.approx(0.49 * 0.9 + 0.51 * 0.1)
    rewired = larger.with_variable("Age", ["old", "young"], [0.5, 0.5]).with_table("E", [[0.2, 0.8], [1, 0]], "Age")
    assert rewired.query("E")["yes"] == pytest.approx(0.6)
    assert (len(network.variables), network.query("E")["yes"]) == (5, pytest.approx(0.7))
    with pytest.raises(ValueError, match="read-only"):
        network.tables["E"][0] = 1


def test_types_order_and_numbers_survive_saving_and_pickling(tmp_path):
    states = {"z": [20, 10], "a": ["01", "1"], "flag": [True, False], "day": [datetime.date(2020, 1, 2)]}
    tables = {"z": [[0.1, 0.9], [1 / 3, 2 / 3]], "a": [1e-200, 1], "flag": [0.5, 0.5], "day": [1]}
    network = fb.Network(states, {"z": ["a"]}, tables)
    network.query("z")
    network.save(tmp_path / "n.fbm")
    for copy in (fb.load(tmp_path / "n.fbm"), pickle.loads(pickle.dumps(network))):
        assert repr(dict(copy.states)) == repr(states)
        assert all(np.array_equal(copy.tables[name], table) for name, table in tables.items())
        assert copy.query("z", {"a": "01"})[10] == pytest.approx(0.9)


def test_what_a_network_hands_out_does_not_change_it():
    network = heart()
    expected = {name: answer.to_dict() for name, answer in heart().marginals().items()}
    graph = network.graph
    for handed_out in (graph.order, graph.variables, graph.parents["HD"], graph.children["HD"], network.states["HD"]):
        handed_out.reverse()
    graph.undecided.append(("E", "HD"))
    assert {name: answer.to_dict() for name, answer in network.marginals().items()} == expected
    assert (graph.order, graph.parents["HD"], graph.undecided) == (heart().graph.order, ["E", "D"], [])
    assert network.states == heart().states


def test_a_learned_network_keeps_its_counts_to_itself():
    network = fb.learn_parameters({"a": []}, {"a": ["x", "y", "y"]})
    with pytest.raises(ValueError, match="read-only"):
        network.training_.counts["a"][0] = 100
    network.training_.counts.clear()
    network.training_.history.clear()
    assert network.training_.iterations == 0 and len(network.training_.history) == 1
    assert network.update({"a": ["x"]}).training_.counts["a"].tolist() == [2, 2]

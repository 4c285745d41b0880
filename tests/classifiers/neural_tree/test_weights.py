"""A weight acts as that many copies of its row."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastbayes as fb
from fastbayes.classifiers.neural_tree.coding import default_coding
from fastbayes.classifiers.neural_tree.rows import WeightedRows
from fastbayes.classifiers.neural_tree.training import Recipe, train
from fastbayes.tables.states import States
from fastbayes_kernels.columns.layout import FIRST_CODE
from tests.worked import WEATHER

METHODS = pytest.mark.parametrize("method", ["default", "original"])


def frequency_table(scale):
    """Unweighted, every cell has each class once, so only the weights tell that the class is a XOR b."""
    table = pd.MultiIndex.from_product([[0, 1]] * 4, names=["a", "b", "noise", "t"]).to_frame(index=False)
    weights = np.where(table["t"] == table["a"] ^ table["b"], 9, 1) * (1 + table["a"]) * scale
    return table, weights.to_numpy()


def leaves_of(model):
    return {frozenset(rule.conditions): rule[1:] for rule in model.rules()}


@pytest.mark.parametrize("scale", [1, 100], ids=["one batch", "drawn batches"])
def test_a_frequency_table_gives_the_tree_of_its_expanded_rows(scale):
    table, weights = frequency_table(scale)
    weighted = fb.NeuralTreeClassifier().fit(table, "t", weights)
    expanded = fb.NeuralTreeClassifier().fit(table.loc[table.index.repeat(weights)], "t")
    assert leaves_of(weighted) == leaves_of(expanded)
    assert leaves_of(weighted)[frozenset({"a = 1", "b = 0"})] == (1, 40 * scale, 0.9)
    assert_allclose(weighted.predict_proba(table), expanded.predict_proba(table), atol=0.01)


def test_from_the_same_start_networks_learn_from_weights_as_from_repeated_rows():
    generator = np.random.default_rng(0)
    codes = FIRST_CODE + generator.integers([[3], [3], [2]], size=(3, 40))
    weights = generator.integers(1, 10, 40)
    states = States([0, 1, 2], pa.int64())
    recipe = Recipe(1, (4,), 0.005, 0.05, 0.01, 60, is_focused=True)

    def learned_weights(rows):
        same_start = SimpleNamespace(permutation=np.arange, normal=np.random.default_rng(0).normal)
        (network,), _ = train(default_coding([states, states], 2, rows), rows, recipe, same_start)
        return network.weights[0]

    weighted = learned_weights(WeightedRows(codes, weights.astype(float)))
    repeated = learned_weights(WeightedRows(codes.repeat(weights, axis=1), None))
    assert_allclose(weighted, repeated, atol=1e-8)


@METHODS
def test_the_least_size_of_a_branch_counts_weight(method):
    rows = {"x": ["a", "b"], "t": ["no", "yes"]}
    for min_rows, leaves in {30: 2, 31: 1}.items():
        model = fb.NeuralTreeClassifier(method, min_rows=min_rows).fit(rows, "t", [30, 50])
        assert len(model.rules()) == leaves


@METHODS
@pytest.mark.parametrize("weight", [1, 0.1, 1 / 3000])
def test_equal_small_weights_count_as_whole_rows(method, weight):
    expected = leaves_of(fb.NeuralTreeClassifier(method).fit(WEATHER, "Play"))
    leaves = leaves_of(fb.NeuralTreeClassifier(method).fit(WEATHER, "Play", np.full(14, weight)))
    assert leaves == {conditions: pytest.approx(fields) for conditions, fields in expected.items()}


@METHODS
def test_weights_of_very_different_sizes_give_a_model_that_can_be_saved(method, tmp_path):
    generator = np.random.default_rng(0)
    rows = {"x": generator.normal(size=200), "c": generator.integers(5, size=200)}
    weights = 10.0 ** generator.uniform(-200, 20, 200)
    model = fb.NeuralTreeClassifier(method, max_steps=100, prune=True).fit(rows, rows["x"] > 0, weights)
    model.save(tmp_path / "tree.fbm")
    assert_allclose(fb.load(tmp_path / "tree.fbm").predict_proba(rows).sum(axis=1), 1)


def test_samples_and_draws_follow_the_weights():
    rows = WeightedRows(np.array([[0, 1, 2]]), np.array([1.0, 5.0, 2.0]))
    assert_array_equal(rows.sample(100), [[0, 1, 1, 1, 1, 1, 2, 2]])
    assert rows.sample(4).shape == (1, 4)
    (drawn,) = rows.draw(8000, np.random.default_rng(0))
    assert_allclose(np.bincount(drawn), [1000, 5000, 2000], atol=150)

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.naive_bayes import CategoricalNB, GaussianNB

import fastbayes as fb
from tests.classifiers.naive_bayes import reference
from tests.generated import mixed_table
from tests.public_data import public


def cuts_of(model):
    return {name: own.cuts for name, own in model.attributes_.items() if own.cuts is not None}


@pytest.mark.parametrize("continuous", ["gaussian", "bins", "quantile", "uniform"])
@pytest.mark.parametrize(("rows", "classes", "weighted"), [(90, 2, False), (700, 9, True), (5000, 3, True)])
def test_mixed_columns_with_gaps(continuous, rows, classes, weighted):
    train, test = mixed_table(rows, classes, seed=rows), mixed_table(333, classes)
    weights = np.random.default_rng(0).random(rows) * 3 if weighted else None
    model = fb.NaiveBayes(continuous, alpha=0.5, unseen="ignore").fit(train, "label", weights)
    expected = reference.probabilities(train.to_pandas(), "label", test.to_pandas(), cuts_of(model), 0.5, weights)
    assert_allclose(model.predict_proba(test), expected, atol=1e-12)
    assert_allclose(np.exp(model.predict_log_proba(test)), expected, atol=1e-12)
    assert model.training_.missing == {name: train[name].null_count for name in train.schema.names[:4]}


@pytest.mark.parametrize("seed", range(24))
def test_arrays_of_any_shape_type_and_order_agree_with_scikit_learn(seed):
    generator = np.random.default_rng(seed)
    rows, columns, classes = generator.integers(300, 900), generator.integers(1, 40), generator.choice([2, 5, 9, 40])
    y = np.arange(rows) % classes
    codes = (generator.integers(50, size=(rows, columns)) + y[:, None]) % 50
    codes[:50] = np.arange(50)[:, None]
    X = codes.astype(["f8", "f4", "i8", "i4", "i2", "u1", "i1", ">f8"][seed % 8], order="CF"[seed % 2])
    X = [X, X[::-1, ::-1], X.repeat(2, axis=1)[:, ::2]][seed % 3]
    for ours, peer in [("gaussian", GaussianNB(var_smoothing=0)), ("categorical", CategoricalNB())]:
        model, plain = fb.NaiveBayes(ours).fit(X, y), X.astype(float)
        assert_allclose(model.predict_proba(X), peer.fit(plain, y).predict_proba(plain), atol=1e-11)
        assert (model.predict(X) == model.predict_proba(X).argmax(axis=1)).all()


@pytest.mark.parametrize("seed", range(8))
def test_cuts_are_those_of_the_mdl_rule_on_raw_values(seed):
    generator = np.random.default_rng(seed)
    y = generator.integers(2 + seed % 4, size=400)
    x = (generator.normal(size=400) * (1 + y % 2) + 2 * y).round(1)
    expected = reference.mdl_cuts(x, y)
    assert expected
    assert_allclose(fb.NaiveBayes().fit({"x": x}, y).attributes_["x"].cuts, expected, atol=1e-12)


@pytest.mark.parametrize("count", [1, 7, 48, 49, 300])
def test_any_number_of_given_cuts(count):
    table = mixed_table(2000).select(["size", "label"])
    cuts = np.unique(table["size"].drop_null())[3::5][:count]
    expected = reference.probabilities(table.to_pandas(), "label", table.to_pandas(), {"size": cuts})
    assert_allclose(fb.NaiveBayes(kinds={"size": cuts}).fit(table, "label").predict_proba(table), expected, atol=1e-12)


@pytest.mark.parametrize("codes", [[-7, 0, 5], [3, 70_000, 2**40], [0.5, 1.0, 2.0], [10**9, 10**9 + 1, 10**9 + 9]])
def test_numeric_categories_that_turn_up_late(codes):
    x, y = np.repeat(codes, [100, 30, 10]), np.arange(140) % 3 % 2
    frame = pd.DataFrame({"x": x.astype(str), "y": y})
    model = fb.NaiveBayes("categorical").fit({"x": x}, y)
    assert model.attributes_["x"].values == codes
    assert_allclose(model.predict_proba({"x": x}), reference.probabilities(frame, "y", frame), atol=1e-12)


@pytest.mark.parametrize(
    ("train", "test", "target", "continuous", "accuracy"),
    [
        ("adult-train.csv.gz", "adult-test.csv.gz", "income", "bins", 0.843),
        ("adult-train.csv.gz", "adult-test.csv.gz", "income", "gaussian", 0.830),
        ("soybean-large.csv", "soybean-large.csv", "class", "bins", 0.937),
        ("house-votes-84.csv", "house-votes-84.csv", "Class", "bins", 0.903),
    ],
)
def test_public_tables(train, test, target, continuous, accuracy):
    train, test = public(f"tables/{train}"), public(f"tables/{test}")
    model = fb.NaiveBayes(continuous).fit(train, target)
    frames = [pd.read_csv(path, na_values="?", keep_default_na=False) for path in (train, test)]
    expected = reference.probabilities(frames[0], target, frames[1], cuts_of(model))
    assert_allclose(model.predict_proba(test), expected, rtol=0, atol=1e-9)
    assert fb.evaluate(model, test).accuracy == pytest.approx(accuracy, abs=0.001)

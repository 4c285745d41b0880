import datetime
import decimal
import pickle

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastbayes as fb
from fastbayes.statistics import categories
from tests.generated import mixed_table

TABLE = mixed_table(6000)
OPTIONS = [{"continuous": kind} for kind in ("bins", "gaussian", "quantile", "uniform")] + [{"kinds": {"size": [0, 2]}}]


@pytest.mark.parametrize("options", OPTIONS)
def test_order_batches_and_merging_give_the_same_model(options):
    expected = fb.NaiveBayes(**options).fit(TABLE, "label").predict_proba(TABLE)
    shuffled = TABLE.take(np.random.default_rng(0).permutation(len(TABLE)))
    ordered = TABLE.sort_by([("label", "descending"), ("size", "ascending")])  # classes and values arrive late
    in_pieces = fb.NaiveBayes(**options)
    for start, end in [(0, 1), (1, 2), (2, 2), (2, 140), (140, 3000), (3000, 6000)]:
        in_pieces.partial_fit(ordered[start:end], "label")
    other = ordered[1000:].select(TABLE.schema.names[::-1])
    halves = [fb.NaiveBayes(**options).fit(half, "label") for half in (ordered[:1000], other)]
    for model in (fb.NaiveBayes(**options).fit(shuffled, "label"), in_pieces, halves[0].merge(halves[1])):
        assert_allclose(model.predict_proba(TABLE), expected, atol=1e-12)
    assert halves[0].training_.rows == 1000


@pytest.mark.parametrize("continuous", ["bins", "gaussian"])
def test_threads_give_identical_bits(continuous, monkeypatch):
    table, weights, answers = mixed_table(300_000), np.random.default_rng(0).random(300_000), []
    for threads in "13":
        monkeypatch.setenv("FASTBAYES_THREADS", threads)
        answers.append(fb.NaiveBayes(continuous).fit(table, "label", weights).predict_proba(table))
    assert_array_equal(*answers)


@pytest.mark.parametrize("options", OPTIONS)
def test_whole_weights_equal_repeated_rows(options):
    weights = np.random.default_rng(0).integers(4, size=len(TABLE))
    weighted = fb.NaiveBayes(**options).fit(TABLE.append_column("w", [weights]), "label", "w")
    repeated = fb.NaiveBayes(**options).fit(TABLE.take(np.arange(len(TABLE)).repeat(weights)), "label")
    assert_allclose(weighted.predict_proba(TABLE), repeated.predict_proba(TABLE), atol=1e-12)


@pytest.mark.parametrize(
    "labels",
    [
        pa.array([10, 20], pa.int16()),
        pa.array(["01", "1"]),
        pa.array([False, True]),
        pa.array([0.5, 2.0]),
        pa.array([2**63, 2**64 - 1], pa.uint64()),
        pa.array([datetime.date(2020, 1, 1), datetime.date(2021, 1, 1)]),
        pa.array([decimal.Decimal("1.10"), decimal.Decimal("2.25")]),
    ],
)
def test_labels_and_values_keep_their_type_through_a_file(labels, tmp_path):
    data = {"x": labels}
    fb.NaiveBayes("categorical").fit(data, labels).save(tmp_path / "model.fbm")
    model = fb.load(tmp_path / "model.fbm")
    for found in (model.predict(data).tolist(), model.attributes_["x"].values):
        assert [(value, type(value)) for value in found] == [(value, type(value)) for value in labels.to_pylist()]
    assert fb.score_batches(model, data).read_all()["prediction"].chunk(0) == labels


def test_rows_without_a_class_are_left_out_and_counted():
    model = fb.NaiveBayes().fit({"x": list("abcd")}, [1.0, None, np.nan, 2.0])
    assert (model.training_.rows, model.training_.unlabelled, model.attributes_["x"].values) == (2, 2, ["a", "d"])


def test_declared_classes_and_later_ones():
    model = fb.NaiveBayes().partial_fit({"x": ["a"]}, [5], classes=[5, 9])
    assert model.predict_proba({"x": "a"}).tolist() == [[1, 0]]
    assert model.partial_fit({"x": ["b"]}, [7]).classes_.tolist() == [5, 7, 9]


def test_a_column_that_starts_empty_takes_the_kind_of_its_first_values():
    model = fb.NaiveBayes().partial_fit({"x": [np.nan], "z": [1]}, [0])
    assert model.left_out_ == {"x": "empty"}
    assert model.partial_fit({"x": ["a"], "z": [2]}, [1]).attributes_["x"].values == ["a"]


def test_codes_join_the_words_of_another_batch():
    model = fb.NaiveBayes(kinds={"doors": "categorical"}).partial_fit({"doors": [2, 3]}, [0, 0])
    assert model.partial_fit({"doors": ["2", "5more"]}, [1, 1]).attributes_["doors"].values == ["2", "3", "5more"]


def test_identifiers_are_left_out_and_never_saved(tmp_path):
    table = TABLE.append_column("email", [[f"person{row}@example.org" for row in range(len(TABLE))]])
    model = fb.NaiveBayes().fit(table, "label")
    model.save(tmp_path / "model.fbm")
    assert b"person" not in (tmp_path / "model.fbm").read_bytes() + pickle.dumps(model)
    assert fb.load(tmp_path / "model.fbm").partial_fit(table, "label").left_out_ == {"email": "identifier"}
    assert_array_equal(model.predict_proba(TABLE), fb.NaiveBayes().fit(TABLE, "label").predict_proba(TABLE))
    assert "email" in fb.NaiveBayes(kinds={"email": "categorical"}).fit(table, "label").attributes_


def test_the_limit_on_categories(monkeypatch):
    monkeypatch.setattr(categories, "MOST_CATEGORIES", 100)

    def fit(repeats, last):
        model = fb.NaiveBayes()
        for start, end in [(0, 60), (60, last)]:
            model.partial_fit({"code": [f"v{n}" for n in range(start, end)] * repeats}, [0] * (end - start) * repeats)
        return model

    assert len(fit(2, 100).attributes_["code"].values) == 100
    assert fit(1, 101).left_out_ == {"code": "identifier"}
    with pytest.raises(fb.TooLargeError, match=r"'code' has at least 101 categories, past the limit of 100"):
        fit(2, 101)


def test_too_many_classes():
    with pytest.raises(fb.TooLargeError, match="10,001 different values"):
        fb.NaiveBayes().fit(np.zeros((10_001, 1)), np.arange(10_001))


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize(
    ("change", "weights", "message"),
    [
        ({"size": [1.0, np.inf]}, None, r"inf in column 'size', row 2 "),
        ({"size": ["1", "big"]}, None, r"'big' in column 'size', row 2 "),
        ({"size": [1, "big"]}, None, r"'big' in row 2"),
        ({"label": [1, 2]}, None, "text in some rows and numbers in others"),
        ({"colour": [[1], [2]]}, None, "'colour' of the data has the type list"),
        ({}, [1, -1], "-1 in column 'sample_weight', row 2 "),
        ({}, [1, None], "not a weight"),
        ({}, [1], "sample_weight has 1 values"),
    ],
)
def test_bad_rows_are_named_and_leave_the_model_as_it_was(options, change, weights, message):
    model = fb.NaiveBayes(**options).fit(TABLE[:300], "label")
    before = model.predict_proba(TABLE)
    with pytest.raises(fb.InputError, match=message):
        model.partial_fit(TABLE[:2].to_pydict() | change, "label", sample_weight=weights)
    assert_array_equal(model.predict_proba(TABLE), before)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"ignore": ["sise"]}, "no column 'sise'.*nearest is 'size'"),
        ({"kinds": {"sise": "gaussian"}}, "no column 'sise'"),
        ({"kinds": {"size": [2, 1]}}, "rising order"),
        ({"kinds": {"colour": "gaussian"}}, "in column 'colour'.* is not a number"),
        ({"continuous": "normal"}, "continuous must be one of"),
        ({"alpha": -1}, "alpha must be"),
        ({"alpha": np.nan}, "alpha must be"),
        ({"bins": 1}, "bins must be"),
        ({"ignore": TABLE.schema.names[:4]}, "no column in the data to learn from"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(fb.InputError, match=message):
        fb.NaiveBayes(**options).fit(TABLE, "label")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"continuous": "gaussian"}, "binned in some rows and Gaussian"),
        ({"ignore": "size"}, "only one has 'size'"),
        ({"kinds": {"size": [1]}}, "different cut points"),
    ],
)
def test_unlike_models_do_not_merge(options, message):
    with pytest.raises(fb.InputError, match=message):
        fb.NaiveBayes().fit(TABLE, "label").merge(fb.NaiveBayes(**options).fit(TABLE, "label"))


def test_an_unfitted_model_says_so():
    assert not hasattr(fb.NaiveBayes(), "classes_")
    with pytest.raises(fb.InputError, match="not fitted"):
        fb.NaiveBayes().predict(TABLE)


def test_values_that_differ_only_in_case_are_kept_apart_and_named():
    with pytest.warns(fb.FastBayesWarning, match="'Yes' and 'yes'"):
        assert fb.NaiveBayes().fit({"x": [1, 2]}, ["yes", "Yes"]).classes_.tolist() == ["Yes", "yes"]


@pytest.mark.parametrize("make", [fb.NaiveBayes, fb.NetworkClassifier])
def test_a_large_array_gives_the_same_bins_in_either_order(make):
    generator = np.random.default_rng(0)
    y = generator.integers(2, size=210_000)
    X = generator.normal(size=(len(y), 11)) + y[:, None]
    X[::1000, 3] = np.nan
    by_rows, by_columns = (make().fit(own, y).predict_proba(X[:500]) for own in (X, np.asfortranarray(X)))
    np.testing.assert_array_equal(by_rows, by_columns)


@pytest.mark.parametrize("form", ["int", "sparse int", "string", "large_string", "dictionary"])
def test_very_many_categories_are_counted_and_found(form):
    generator = np.random.default_rng(0)
    codes, y = generator.integers(9000, size=300_000) + np.arange(300_000) // 4, generator.integers(2, size=300_000)
    values = pa.array(codes * (1009 if form == "sparse int" else 1), mask=np.arange(len(y)) == 7)
    if "int" not in form:
        values = values.cast("string").dictionary_encode() if form == "dictionary" else values.cast(form)
    model = fb.NaiveBayes("categorical").fit({"a": values}, y)
    counts = np.zeros((codes.max() + 1, 2))
    np.add.at(counts, (np.delete(codes, 7), np.delete(y, 7)), 1)
    joint = (counts + 1) / (counts.sum(axis=0) + counts.any(axis=1).sum()) * np.bincount(y)
    expected = (joint / joint.sum(axis=1, keepdims=True))[codes]
    expected[7] = np.bincount(y) / len(y)
    asked = values.cast("large_string") if form == "string" else values
    np.testing.assert_allclose(model.predict_proba({"a": asked}), expected, atol=1e-12)
    assert model.attributes_["a"].values == sorted(set(values.to_pylist()) - {None})

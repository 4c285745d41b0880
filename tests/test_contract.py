"""What every model promises. A new model joins by a line in MODELS."""

import pickle
import struct
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastbayes as fb
from fastbayes.base.registry import MODEL_HOMES

ROWS = 1500


class Case(NamedTuple):
    make: Callable
    takes_text: bool = True  # otherwise only codes
    takes_missing: bool = True
    is_random: bool = False

    @property
    def is_regression(self):
        return isinstance(self.make(), fb.LinearRegression)


MODELS = {
    "additive": Case(fb.AdditiveClassifier),
    "naive Bayes": Case(fb.NaiveBayes),
    "naive Bayes, Gaussian": Case(lambda: fb.NaiveBayes("gaussian")),
    "naive Bayes, quantiles": Case(lambda: fb.NaiveBayes("quantile")),
    "naive Bayes, kernel density": Case(lambda: fb.NaiveBayes("kde")),
    "GaussianNB": Case(fb.GaussianNB, takes_text=False),
    "CategoricalNB": Case(fb.CategoricalNB, takes_text=False),
    "MultinomialNB": Case(fb.MultinomialNB, takes_text=False, takes_missing=False),
    "ComplementNB": Case(fb.ComplementNB, takes_text=False, takes_missing=False),
    "BernoulliNB": Case(fb.BernoulliNB, takes_text=False, takes_missing=False),
    "TAN": Case(fb.NetworkClassifier),
    "learned network": Case(lambda: fb.NetworkClassifier("learned")),
    "tree": Case(lambda: fb.NeuralTreeClassifier(max_steps=100, networks=2, max_depth=3), is_random=True),
    "regression": Case(fb.LinearRegression),
    "median regression": Case(lambda: fb.LinearRegression("absolute")),
}


@pytest.fixture(params=MODELS)
def case(request):
    return MODELS[request.param]


def table_for(case, rows=ROWS, seed=0):
    """Every column matters, and the target `t` is last."""
    generator = np.random.default_rng(seed)
    label = generator.integers(2, size=rows)
    columns = {
        "a": generator.binomial(3, 0.25 + 0.5 * label),
        "b": generator.binomial(4, 0.7 - 0.4 * label),
    }
    if case.takes_text:
        columns["size"] = generator.normal(1.5 * label, 1)
        columns["colour"] = np.array(["red", "green", "blue"])[generator.binomial(2, 0.2 + 0.6 * label)]
    target = label + generator.normal(0, 0.3, rows) if case.is_regression else np.array(["no", "yes"])[label]
    return pa.table(columns | {"t": target})


def answers(model, rows):
    return model.predict_proba(rows) if hasattr(model, "predict_proba") else model.predict(rows)


def assert_same_model(case, model, expected):
    """A fit that draws random numbers may differ as another seed would make it."""
    rows = table_for(case, seed=1)
    if case.is_random:
        assert fb.evaluate(model, rows, "t").log_loss == pytest.approx(
            fb.evaluate(expected, rows, "t").log_loss, abs=0.06
        )
    else:
        assert_allclose(answers(model, rows), answers(expected, rows), rtol=0, atol=1e-7)


def test_every_kind_of_model_that_learns_is_here():
    built_by_hand = {"Network", "FixedNetworkClassifier"}
    assert {type(case.make()).__name__ for case in MODELS.values()} == MODEL_HOMES.keys() - built_by_hand


def in_uneven_pieces(table):
    """Sorted, so that classes and values arrive late."""
    ordered = table.sort_by([("t", "descending"), ("a", "ascending")])
    return [ordered[start:end] for start, end in [(0, 1), (1, 3), (3, 30), (30, 700), (700, 1499), (1499, ROWS)]]


def test_row_order_changes_nothing(case):
    table = table_for(case)
    shuffled = table.take(np.random.default_rng(0).permutation(ROWS))
    assert_same_model(case, case.make().fit(shuffled, "t"), case.make().fit(table, "t"))


@pytest.mark.parametrize("order", [1, -1])
def test_batch_size_and_file_order_change_nothing(case, order, tmp_path):
    table = table_for(case)
    for number, piece in enumerate(in_uneven_pieces(table)[::order]):
        pq.write_table(piece, tmp_path / f"{number}.parquet")
    model = case.make().fit(tmp_path, "t")
    expected = case.make().fit(table, "t")
    assert_same_model(case, model, expected)
    assert (model.training_, model.left_out_) == (expected.training_, {})


def test_partial_fits_and_merged_models_equal_one_fit(case):
    if not hasattr(case.make(), "partial_fit"):
        pytest.skip("it learns from all rows at once")
    table = table_for(case)
    in_pieces = case.make()
    for piece in in_uneven_pieces(table):
        in_pieces.partial_fit(piece, "t")
    merged = case.make().fit(table[1000:], "t").merge(case.make().fit(table[:1000], "t"))
    for model in (in_pieces, merged):
        assert_same_model(case, model, case.make().fit(table, "t"))


def test_weights_act_as_repeated_rows(case):
    table = table_for(case)
    is_common = np.array(table["a"]) > 1
    weights = np.random.default_rng(0).integers(4, size=ROWS) * np.where(is_common, 3, 1)
    weighted = case.make().fit(table.append_column("w", [weights]), "t", "w")
    assert_same_model(case, weighted, case.make().fit(table.take(np.arange(ROWS).repeat(weights)), "t"))


def test_tiny_weights_count_as_whole_rows(case):
    if not case.takes_text:
        pytest.skip("scikit-learn's classes take weights as they are")
    table = table_for(case)
    assert_same_model(case, case.make().fit(table, "t", np.full(ROWS, 1 / 2000)), case.make().fit(table, "t"))


def with_integer_names(table):
    frame = table.to_pandas().set_axis(range(10, 10 + table.num_columns), axis=1)
    return frame, frame[frame.columns[-1]]


TAKEN_FROM_THE_TABLE = {
    "Arrow": lambda table: (table, table["t"]),
    "Arrow, as NumPy": lambda table: (table, table["t"].to_numpy()),
    "dict": lambda table: (columns := table.to_pydict(), columns["t"]),
    "Polars": lambda table: (frame := pl.from_arrow(table), frame["t"]),
    "Polars, as a list": lambda table: (frame := pl.from_arrow(table), frame["t"].to_list()),
    "pandas": lambda table: (frame := table.to_pandas(), frame["t"]),
    "pandas, values": lambda table: (frame := table.to_pandas(), frame["t"].values),
    "pandas, a frame": lambda table: (frame := table.to_pandas(), frame[["t"]]),
    "pandas, integer names": with_integer_names,
}


@pytest.mark.parametrize("source", TAKEN_FROM_THE_TABLE)
def test_the_target_is_never_an_input(case, source):
    table = table_for(case, 200)
    data, y = TAKEN_FROM_THE_TABLE[source](table)
    assert case.make().fit(data, y).n_features_in_ == table.num_columns - 1


def test_a_target_named_by_position_is_no_input(case):
    X = np.random.default_rng(0).integers(2, size=(200, 4))
    model = case.make().fit(X, "x1")
    assert model.n_features_in_ == 3
    flipped = X ^ [0, 1, 0, 0]
    assert_array_equal(answers(model, X), answers(model, flipped))
    assert_array_equal(answers(model, X), answers(model, X[:, [0, 2, 3]]))


def saved_and_pickled(model, folder):
    model.save(folder / "model.fbm")
    return (folder / "model.fbm").read_bytes() + pickle.dumps(model)


def shows_a_number(data, numbers):
    """In any of the forms that a file or a pickle has for it."""
    forms = (lambda x: str(x).encode(), *(lambda x, form=form: struct.pack(form, x) for form in ("<d", ">d", "<q")))
    return any(form(number) in data for number in numbers for form in forms)


def assert_learns_on(case, folder, table, name):
    loaded = fb.load(folder / "model.fbm")
    if hasattr(loaded, "partial_fit"):
        assert loaded.partial_fit(table, "t").left_out_ == {name: "identifier"}


@pytest.mark.parametrize("name", ["id", "rownames", "customer_id", "PassengerId"])
def test_row_numbers_are_left_out_and_not_saved(case, name, tmp_path):
    table = table_for(case).sort_by("t")  # so that they would tell the target
    numbers = np.arange(ROWS) + 314_159_265
    model = case.make().fit(table.append_column(name, [numbers]), "t")
    assert model.left_out_ == {name: "identifier"}
    assert_same_model(case, model, case.make().fit(table, "t"))
    assert not shows_a_number(saved_and_pickled(model, tmp_path), numbers.tolist())
    assert_learns_on(case, tmp_path, table.append_column(name, [numbers + ROWS]), name)


TEXT_IDENTIFIERS = {
    "addresses": [f"person{row}@example.org" for row in range(440)] + ["unknown"] * 60,
    "addresses, some missing": [f"person{row}@example.org" if row % 4 else None for row in range(500)],
    "bytes": [b"person" + np.random.default_rng(row).bytes(10) for row in range(500)],
}


@pytest.mark.parametrize("kind", TEXT_IDENTIFIERS)
def test_text_identifiers_are_left_out_and_not_saved(case, kind, tmp_path):
    if not case.takes_text:
        pytest.skip("it takes only numbers")
    table = table_for(case, 500)
    with_identifier = table.append_column("who", [TEXT_IDENTIFIERS[kind]])
    model = case.make().fit(with_identifier, "t")
    assert model.left_out_ == {"who": "identifier"}
    assert_same_model(case, model, case.make().fit(table, "t"))
    assert b"person" not in saved_and_pickled(model, tmp_path)
    assert_learns_on(case, tmp_path, with_identifier, "who")


@pytest.mark.parametrize("rows", [500, 5000])
def test_long_numbers_without_effect_cannot_be_read_from_the_file(case, rows, tmp_path):
    numbers = np.random.default_rng(0).choice(9 * 10**8, rows, replace=False) + 10**8
    table = table_for(case, rows).append_column("phone", [numbers])
    model = case.make().fit(table, "t")
    extremes_and_some = [int(numbers.min()), int(numbers.max()), *numbers[:200].tolist()]
    assert not shows_a_number(saved_and_pickled(model, tmp_path), extremes_and_some)
    loaded = fb.load(tmp_path / "model.fbm")
    assert_allclose(answers(loaded, table), answers(model, table), rtol=0, atol=1e-9)
    if hasattr(loaded, "partial_fit"):
        assert loaded.partial_fit(table, "t").training_.rows == 2 * rows


def test_missing_values_are_tallied(case, tmp_path):
    if not case.takes_missing:
        pytest.skip("it refuses them")
    table = table_for(case).to_pandas()
    table.loc[:6, "a"] = np.nan
    model = case.make().fit(table, "t")
    assert model.training_.missing == {"a": 7}
    only_a = case.make().fit(table[["a", "t"]], "t")
    assert fb.score_file(only_a, table, tmp_path / "scores.csv").missing == {"a": 7}
    assert fb.evaluate(only_a, table).scoring.missing == {"a": 7}


def test_unseen_values_and_numbers_out_of_range_are_tallied(case, tmp_path):
    if not case.takes_text:
        pytest.skip("it takes only numbers")
    model = case.make().fit(table_for(case).select(["size", "colour", "t"]), "t")
    model.save(tmp_path / "model.fbm")
    rows = {"size": [0.0, 99.0, -99.0], "colour": ["mauve", "red", "red"]}
    for copy in (model, fb.load(tmp_path / "model.fbm")):
        report = fb.score_file(copy, rows, tmp_path / "scores.csv")
        assert (report.unseen, report.out_of_range) == ({"colour": 1}, {"size": 2})
    with pytest.warns(fb.FastBayesWarning, match="1 in 'colour', such as 'mauve'") as caught:
        model.predict(rows)
    assert caught[0].filename == __file__


def test_a_failed_call_changes_nothing(case, tmp_path):
    table = table_for(case)
    model = case.make().fit(table, "t")
    before = answers(model, table)
    spoiled = table.to_pandas().astype({"a": float})
    spoiled.loc[ROWS - 1, "a"] = np.inf
    for method in ("fit", "partial_fit"):
        if hasattr(model, method):
            with pytest.raises(fb.InputError, match="inf"):
                getattr(model, method)(spoiled, "t")
            with pytest.raises(fb.InputError, match="no column 'absent'"):
                getattr(model, method)(table, "absent")
    assert_array_equal(answers(model, table), before)
    assert model.training_.rows == ROWS

    (tmp_path / "scores.csv").write_text("earlier")
    with pytest.raises(fb.InputError):
        fb.score_file(model, table.select(["t"]), tmp_path / "scores.csv")
    assert (tmp_path / "scores.csv").read_text() == "earlier"


def test_saving_and_pickling_keep_the_answers(case, tmp_path):
    table = table_for(case)
    model = case.make().fit(table, "t")
    expected = answers(model, table)
    model.save(tmp_path / "model.fbm")
    for copy in (fb.load(tmp_path / "model.fbm"), pickle.loads(pickle.dumps(model))):
        assert_allclose(answers(copy, table), expected, rtol=0, atol=1e-12)
        assert (copy.training_, copy.target_) == (model.training_, "t")
        assert copy.feature_names_in_.tolist() == table.column_names[:-1]


def test_what_a_model_hands_out_does_not_change_it(case):
    table = table_for(case)
    model = case.make().fit(table, "t")
    expected = model.predict(table)
    model.left_out_["a"] = "ignored"
    model.training_.missing["a"] = 1
    if not case.is_regression:
        model.classes_[:] = model.classes_[::-1]
        model.class_prior_[:] = 0
    assert_array_equal(model.predict(table), expected)
    assert (model.left_out_, model.training_.missing) == ({}, {})


def test_data_may_be_called_x(case):
    frame = table_for(case, 200).to_pandas()
    X = frame.drop(columns="t")
    model = case.make().fit(X=X, y=frame["t"])
    assert_array_equal(model.predict(X=X), model.predict(data=X))
    assert model.score(X=X, y=frame["t"]) == model.score(X, frame["t"])


def test_an_unfitted_model_says_so(case):
    with pytest.raises(fb.NotFittedError) as caught:
        case.make().predict(pd.DataFrame({"a": [1]}))
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy)) == (type(caught.value), str(caught.value))

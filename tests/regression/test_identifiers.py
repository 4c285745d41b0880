"""Which columns and rows a regression uses is decided on all the rows, however they arrive."""

import pickle

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import fastbayes as fb
from fastbayes.regression import limits
from tests.regression.routes import ROUTES, as_on_a_cluster, by_partial_fit, from_folder, in_pieces


def sales(stores=40, days=30):
    """One row for each store and day."""
    generator = np.random.default_rng(0)
    store = np.tile(np.arange(stores), days)
    price = generator.normal(size=len(store))
    sold = generator.normal(0, 30, stores)[store] + 2 * price + generator.normal(0, 0.5, len(store))
    return pd.DataFrame({"store": [f"store {number}" for number in store], "price": price, "y": sold})


def least_squares_twin(frame, columns):
    """The complete rows, and their fitted values."""
    complete = frame.dropna(subset=[*columns, "y"])
    design = pd.get_dummies(complete[columns]).assign(constant=1).to_numpy(float)
    return complete, design @ np.linalg.lstsq(design, complete["y"])[0]


def assert_fits(model, frame, columns):
    complete, fitted = least_squares_twin(frame, columns)
    assert_allclose(model.predict(complete[columns]), fitted, atol=1e-8)
    assert model.training_[:2] == (len(complete), len(frame) - len(complete))


@pytest.mark.parametrize("route", ROUTES)
def test_stores_in_daily_pieces_keep_their_effects(route, tmp_path):
    frame = sales()
    model = route(in_pieces(frame, 40), tmp_path)
    assert model.summary().r_squared > 0.999
    assert_fits(model, frame, ["store", "price"])


def test_thousands_of_stores_may_come_a_day_at_a_time():
    days = in_pieces(sales(stores=1200, days=2), 1200)
    model = by_partial_fit(days[:1], None)
    assert model.left_out_ == {"store": "identifier"}
    assert model.partial_fit(days[1], "y").summary().r_squared > 0.999


@pytest.mark.parametrize("rows", [7, 40, 400])
@pytest.mark.parametrize("route", [from_folder, as_on_a_cluster])
def test_only_gaps_in_columns_in_use_cost_rows(route, rows, tmp_path):
    frame = sales(days=10).assign(id=np.arange(400.0), email=[f"person{row}@example.org" for row in range(400)])
    is_gap = np.random.default_rng(1).random(frame.shape) < 0.1
    frame = frame.mask(is_gap).astype({"store": "string", "email": "string"})
    frame.loc[:45, "email"] = None  # in whole pieces
    model = route(in_pieces(frame, rows), tmp_path, missing="drop")
    assert model.left_out_ == {"id": "identifier", "email": "identifier"}
    assert model.training_.missing == frame[["store", "price", "y"]].isna().sum().to_dict()
    assert_fits(model, frame, ["store", "price"])


@pytest.mark.parametrize("route", ROUTES)
def test_gaps_in_evident_identifiers_cost_no_rows_in_one_pass(route, tmp_path):
    frame = sales(stores=4, days=100).assign(id=np.arange(400.0), email=[f"{row}@example.org" for row in range(400)])
    frame = frame.mask(np.random.default_rng(1).random(frame.shape) < 0.1)
    assert_fits(route(in_pieces(frame, 50), tmp_path, missing="drop"), frame, ["store", "price"])


def with_late_identifier():
    """In the first 40 rows, `email` looks like a category."""
    emails = [None] * 5 + ["unknown"] * 35 + [f"person{row}@example.org" for row in range(360)]
    return sales(days=10).assign(email=emails)


def test_rows_are_read_again_for_an_identifier_that_shows_late(tmp_path):
    frame = with_late_identifier()
    assert_fits(as_on_a_cluster(in_pieces(frame, 40), tmp_path, missing="drop"), frame, ["store", "price"])


def test_rows_that_cannot_be_read_again_are_reported():
    frame = with_late_identifier()
    model = by_partial_fit([frame[:40]], None, missing="drop")
    with pytest.warns(fb.FastBayesWarning, match="left out for gaps in 'email'") as caught:
        model.partial_fit(frame[40:], "y")
    assert caught[0].filename == __file__
    assert model.training_[:2] == (395, 5)


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_many_identifiers_with_gaps_cost_no_rows(loss):
    frame = sales(stores=3, days=50)
    for column in range(6):
        frame[f"code {column}"] = [None if row % 7 == column else f"{column} of {row}" for row in range(150)]
    model = fb.LinearRegression(loss, missing="drop").fit(frame, "y")
    assert model.training_ == (150, 0, {})
    assert_allclose(model.coef_, fb.LinearRegression(loss).fit(frame[["store", "price", "y"]], "y").coef_)


def crowded_days(monkeypatch):
    """On the first day, the stores and the tickets together pass the limit, and the stores look the likelier to go."""
    monkeypatch.setattr(limits, "MOST_COEFFICIENTS", 60)
    frame = sales(days=3).assign(ticket=[f"ticket {row}" if row > 9 else "none" for row in range(120)])
    return frame, [frame[:40], frame[40:]]


def test_a_column_that_was_not_summed_takes_a_second_pass(monkeypatch):
    frame, pieces = crowded_days(monkeypatch)
    assert_fits(as_on_a_cluster(pieces, None), frame, ["store", "price"])


def test_without_a_second_pass_it_is_refused_and_nothing_changes(monkeypatch):
    _, (first, rest) = crowded_days(monkeypatch)
    model = by_partial_fit([first], None)
    with pytest.raises(fb.InputError, match=r"'store' was taken for an identifier.*kind 'categorical'"):
        model.partial_fit(rest, "y")
    assert model.training_.rows == 40


def test_the_limit_on_coefficients_counts_no_identifier():
    frame = sales(stores=6000, days=2)
    stream = pa.RecordBatchReader.from_stream(pa.table(frame[:6000]))
    assert fb.LinearRegression().fit(stream, "y").left_out_ == {"store": "identifier"}
    with pytest.raises(fb.TooLargeError, match=r"6,001 coefficients, 6,000 of them for column 'store'"):
        fb.LinearRegression().fit(frame, "y")


def test_a_row_number_leaves_no_trace_in_the_sums():
    frame = sales(stores=3, days=50)
    numbered = fb.LinearRegression().fit(frame.assign(rownames=np.arange(150)), "y")
    found = pickle.loads(pickle.dumps(numbered))._learned().sums
    expected = fb.LinearRegression().fit(frame, "y")._learned().sums
    assert_allclose(abs(found.triangle), abs(expected.triangle))
    assert_allclose(found.level_sums, expected.level_sums)


def test_a_kind_keeps_a_column_in_use():
    frame = sales(days=1).assign(id=np.arange(40))
    assert fb.LinearRegression(kinds={"id": "number"}).fit(frame, "y").coef_names_ == ["price", "id"]


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_a_model_without_any_column_in_use_predicts_its_intercept(loss, tmp_path):
    frame = sales(stores=41, days=1)[["store", "y"]]
    frame.to_csv(tmp_path / "rows.csv", index=False)
    frame.to_parquet(tmp_path / "rows.parquet")
    model = fb.LinearRegression(loss).fit(frame, "y")
    expected = frame["y"].mean() if loss == "squared" else frame["y"].median()
    for rows in (frame, tmp_path / "rows.csv", tmp_path / "rows.parquet"):
        assert_allclose(model.predict(rows), np.full(41, expected))

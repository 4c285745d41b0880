"""The decisions that are made from a table's summary."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastbayes as fb
from fastbayes.features.choosing import choose_schema
from fastbayes.features.identifiers import named_like_row_numbers
from fastbayes.features.kinds import MDL_BINS, ColumnOptions
from fastbayes.features.training_table import TrainingTable

DAY = 86_400
MARCH_2024 = 1_709_251_200
BINNING_MODELS = {
    "bins": fb.NaiveBayes,
    "quantiles": lambda: fb.NaiveBayes("quantile"),
    "TAN": fb.NetworkClassifier,
}
OUTLIERS = {
    "in 1970": (0, 365 * DAY),
    "over fifty years": (0, 50 * 365 * DAY),
}


def month_with_outliers(rows, outliers):
    """The class is the half of the month. 0.2% of the times are far from it, in either class."""
    generator = np.random.default_rng(0)
    seconds = generator.uniform(0, 30 * DAY, rows)
    late = seconds > 15 * DAY
    seconds += MARCH_2024
    strays = generator.choice(rows, rows // 500, replace=False)
    seconds[strays] = generator.uniform(*OUTLIERS[outliers], len(strays))
    return pa.table({"when": seconds.astype("datetime64[s]"), "late": late})


@pytest.mark.parametrize("outliers", OUTLIERS)
@pytest.mark.parametrize("model", BINNING_MODELS)
def test_outliers_do_not_flatten_the_bins(model, outliers):
    table = month_with_outliers(1_000_000, outliers)
    assert BINNING_MODELS[model]().fit(table, "late").score(table) >= 0.997


@pytest.mark.parametrize("continuous", ["bins", "quantile"])
def test_bins_among_outliers_do_not_depend_on_the_order_of_rows(continuous):
    table = month_with_outliers(1_000_000, "over fifty years")
    expected = fb.NaiveBayes(continuous).fit(table, "late").attributes_["when"]
    for other in (table.sort_by("when"), table.sort_by([("late", "descending")])):
        found = fb.NaiveBayes(continuous).fit(other, "late").attributes_["when"]
        assert_array_equal(found.cuts, expected.cuts)
        assert_allclose(found.probabilities, expected.probabilities)


@pytest.mark.parametrize("is_sorted", [False, True])
@pytest.mark.parametrize("piece", [2000, 100_000])
def test_outliers_do_not_flatten_the_bins_of_a_model_fitted_in_pieces(piece, is_sorted, tmp_path):
    table = month_with_outliers(1_000_000, "in 1970")
    table = table.sort_by("when") if is_sorted else table
    model = fb.NaiveBayes()
    for start in range(0, len(table), piece):
        model.partial_fit(table[start : start + piece], "late")
    assert model.score(table) >= 0.997
    model.save(tmp_path / "model.fbm")
    assert_array_equal(fb.load(tmp_path / "model.fbm").attributes_["when"].cuts, model.attributes_["when"].cuts)


def test_a_common_value_among_others_gives_the_same_bins_in_any_order():
    generator = np.random.default_rng(0)
    y = generator.integers(2, size=400_000)
    x = np.where((y == 1) & (generator.random(len(y)) < 0.4), 1.3, generator.normal(y, 1))
    table = pa.table({"x": x, "y": y})
    first, second = (fb.NaiveBayes().fit(rows, "y").attributes_["x"].cuts for rows in (table, table.sort_by("y")))
    assert_array_equal(first, second)


@pytest.mark.parametrize("zeros", [0, 0.8])
@pytest.mark.parametrize("outlier", [9_999_999_999, -1e300])
def test_outliers_do_not_flatten_a_kernel_density(outlier, zeros):
    generator = np.random.default_rng(0)
    y = generator.integers(2, size=20_000)
    x = y + generator.normal(0, 0.2, len(y))
    is_telling = generator.random(len(y)) >= zeros
    x = np.where(is_telling, x, 5.0)
    x[:2] = outlier
    model = fb.NaiveBayes("kde").fit({"x": x}, y)
    assert model.score({"x": x[is_telling]}, y[is_telling]) >= 0.99


@pytest.mark.parametrize("make", [fb.NaiveBayes, lambda: fb.NaiveBayes("kde"), fb.NetworkClassifier])
def test_small_weights_are_scaled_to_a_mean_of_one(make):
    generator = np.random.default_rng(0)
    y = generator.integers(2, size=2000)
    rows = {"x": y + generator.normal(0, 0.3, 2000)}
    assert make().fit(rows, y, np.full(2000, 1 / 2000)).score(rows, y) > 0.945


def test_small_weights_are_pooled_before_they_are_scaled():
    rows = {"x": list("aabb"), "y": [0, 0, 1, 0]}
    light = fb.NaiveBayes().fit(rows, "y", [0.01] * 4)
    merged = light.merge(fb.NaiveBayes().fit({"x": ["b"], "y": [1]}, "y", [0.06]))
    expected = fb.NaiveBayes().fit({"x": list("aabbb"), "y": [0, 0, 1, 0, 1]}, "y", [0.5, 0.5, 0.5, 0.5, 3])
    assert_allclose(merged.predict_proba(rows), expected.predict_proba(rows))


PRICES = np.random.default_rng(0).choice(np.random.default_rng(1).choice(800_000, 516, replace=False) + 30_000, 3000)
AREAS = {"area": np.random.default_rng(2).normal(size=3000)}


@pytest.mark.parametrize("make", [fb.NaiveBayes, fb.NetworkClassifier, fb.NeuralTreeClassifier])
@pytest.mark.parametrize("prices", [PRICES, PRICES * 1.0, PRICES / 100])
def test_a_target_of_amounts_is_refused(make, prices):
    with pytest.raises(fb.InputError, match=r"'price' looks continuous.*regression"):
        make().fit(AREAS | {"price": prices}, "price")


def test_fractions_are_refused_however_they_are_split():
    model = fb.GaussianNB().partial_fit(np.zeros((60, 1)), np.arange(60) + 0.5)
    with pytest.raises(fb.InputError, match="looks continuous"):
        model.partial_fit(np.zeros((60, 1)), np.arange(60, 120) + 0.5)


def test_many_numbered_classes_are_taken():
    declared = fb.NaiveBayes(kinds={"price": "categorical"}).fit(AREAS | {"price": PRICES}, "price")
    assert len(declared.classes_) == len(set(PRICES))
    assert len(fb.NaiveBayes().fit(AREAS, np.arange(3000) % 1000 + 1).classes_) == 1000
    assert len(fb.NaiveBayes().fit(AREAS, np.arange(3000) % 120 * 977).classes_) == 120


@pytest.mark.parametrize(
    ("name", "expected"),
    [(name, True) for name in ["ID", "user_id", "Order ID", "userId", "caseid", "id_client", "index", "#", "Sl. No."]]
    + [(name, False) for name in ["paid", "lipid", "price_index", "number", "monkey", "idle", "casino", "rows", "x0"]],
)
def test_names_of_row_numbers(name, expected):
    assert bool(named_like_row_numbers((name,))) == expected


@pytest.mark.parametrize("rows", [100, 300_000])
def test_an_id_that_repeats_or_is_declared_is_in_use(rows):
    numbers = np.arange(rows)
    y = numbers >= rows // 2
    assert fb.NaiveBayes().fit({"store_id": numbers, "z": y * 1.5}, y).left_out_ == {"store_id": "identifier"}
    assert fb.NaiveBayes().fit({"store_id": numbers // 2}, y).left_out_ == {}
    assert fb.NaiveBayes().fit({"store_id": numbers / 2}, y).left_out_ == {}
    assert fb.NaiveBayes(kinds={"store_id": "number"}).fit({"store_id": numbers}, y).left_out_ == {}


def test_a_category_that_is_unique_in_every_piece_is_no_identifier():
    day = {"store": [f"s{number}" for number in range(40)], "z": [0.5] * 40, "y": [0, 1] * 20}
    model = fb.NaiveBayes().partial_fit(day, "y")
    assert model.left_out_ == {"store": "identifier"}
    assert model.partial_fit(day, "y").left_out_ == {}


def test_numbers_dropped_for_having_no_effect_may_show_one_later(tmp_path):
    generator = np.random.default_rng(0)
    few = {"income": 100_000 + generator.choice(90_000, 30, replace=False), "z": [0.5] * 30, "y": [0, 1] * 15}
    fb.NaiveBayes().fit(few, "y").save(tmp_path / "model.fbm")
    model = fb.load(tmp_path / "model.fbm")
    assert model.left_out_ == {"income": "identifier"}
    income = generator.integers(90_000, size=2000)
    many = {"income": income, "z": [0.5] * 2000, "y": (income > 40_000) * 1}
    assert model.partial_fit(many, "y").score(many) > 0.99


def test_the_schema_of_a_small_table():
    frame = pd.DataFrame(
        {"sky": ["sun", "sun", "rain", None], "wind": [1.0, 2.0, 8.0, 9.0], "note": None, "play": [1, 1, 0, 0]}
    )
    options = ColumnOptions(MDL_BINS, kinds={"wind": np.array([5.0])})
    schema = choose_schema(TrainingTable(fb.open_table(frame), "play", None, options).summarise(), options)
    sky, wind = schema.features.values()
    assert (sky.states.values, sky.counts.tolist()) == (["rain", "sun"], [[1, 0], [0, 2]])
    assert_allclose(sky.shares, [1 / 3, 2 / 3])
    assert (wind.kind, wind.range, wind.states.values) == ("cuts", (1, 9), ["up to 5", "over 5"])
    assert schema.left_out == {"note": "empty"}
    assert schema.training == (4, 0, {"sky": 1, "note": 4})


def test_row_numbers_stay_left_out_when_a_few_rows_repeat():
    rows = [*range(300), 17, 299]
    assert fb.NaiveBayes().fit({"id": rows, "x": rows}, np.array(rows) > 150).left_out_ == {"id": "identifier"}


def test_amounts_that_differ_by_chance_survive_saving_between_pieces(tmp_path):
    generator = np.random.default_rng(0)
    weights = generator.choice(np.arange(1500, 4500), 400, replace=False)
    table = pa.table({"weight": weights, "t": generator.random(400) < np.where(weights > 3000, 0.7, 0.3)})
    fb.NaiveBayes().fit(table[:25], "t").save(tmp_path / "first.fbm")
    model = fb.load(tmp_path / "first.fbm").partial_fit(table[25:], "t")
    np.testing.assert_allclose(model.predict_proba(table), fb.NaiveBayes().fit(table, "t").predict_proba(table))


def test_long_amounts_that_matter_only_together_are_in_use():
    income, debt = np.random.default_rng(0).choice(800_000, (2, 5000), replace=False) + 100_000
    table = {"income": income, "debt": debt, "t": (income > 500_000) ^ (debt > 500_000)}
    model = fb.NetworkClassifier().fit(table, "t")
    assert (model.left_out_, model.score(table, "t") > 0.98) == ({}, True)


def test_a_column_name_is_not_taken_for_a_list_of_classes():
    with pytest.raises(fb.InputError, match="as sample_weight"):
        fb.NaiveBayes().partial_fit({"x": ["a"], "t": ["yes"], "Freq": [2]}, "t", "Freq")

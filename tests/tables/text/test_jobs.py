"""Whole jobs on text files: fitting and scoring must see the same values."""

import duckdb
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

import fastbayes as fb
from fastbayes.tables.text import blocks as blocks_module
from fastbayes.tables.text import table as table_module

_generator = np.random.default_rng(0)
KM = _generator.integers(5000, 300_000, 200)
CARS = pd.DataFrame({"km": KM, "preis": (30_000 - 0.09 * KM + _generator.normal(0, 300, 200)).round(2)})
CARS["teuer"] = np.where(CARS["preis"] > 15_000, "ja", "nein")


def german(frame, separator=";"):
    swap = str.maketrans(",.", ".,")
    spelled = frame.map(lambda value: value if isinstance(value, str) else f"{value:,}".translate(swap))
    return spelled.to_csv(sep=separator, index=False)


MODELS = {
    "regression": (lambda: fb.LinearRegression(ignore=["teuer"]), "preis"),
    "naive Bayes": (lambda: fb.NaiveBayes("gaussian", ignore=["preis"]), "teuer"),
    "network": (lambda: fb.NetworkClassifier(ignore=["preis"]), "teuer"),
    "tree": (lambda: fb.NeuralTreeClassifier(max_steps=50, networks=1, ignore=["preis"]), "teuer"),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.parametrize("separator", ";\t,")
def test_thousands_are_thousands_in_every_job(write, name, separator):
    make, target = MODELS[name]
    path = write(german(CARS, separator))
    expected = make().fit(CARS, target).predict(CARS)
    assert make().fit(path, target).predict(path).tolist() == pytest.approx(expected.tolist())


@pytest.mark.parametrize("name", MODELS)
def test_a_doubtful_column_alone_is_refused_unless_the_model_settles_it(write, name):
    make, target = MODELS[name]
    model = make().fit(write(german(CARS)), target)
    alone = write(german(CARS[["km"]]), "alone.csv")
    with pytest.raises(fb.InputError, match="'km', row 1 .*ambiguous.*--decimal"):
        model.predict(alone)
    assert model.predict(fb.open_table(alone, decimal=",")).tolist() == model.predict(CARS).tolist()
    small = CARS.assign(km=CARS["km"] / 1000)
    model = make().fit(small, target)
    assert model.predict(alone).tolist() == model.predict(small).tolist()


def test_a_list_in_an_unread_column_does_not_make_thousands(write):
    with pytest.raises(fb.InputError, match="'12.345'.*ambiguous"):
        fb.LinearRegression(ignore=["answers"]).fit(write('answers,x,y\n"1,2",12.345,1\n3,13.125,2\n'), "y")


def test_three_decimals_between_commas_are_decimals(write):
    model = fb.LinearRegression().fit({"x": [0, 500_000]}, [0, 500_000])
    assert_allclose(model.predict(write("id,x\n1,12.345\n")), [12.345], atol=1e-6)
    with pytest.raises(fb.InputError, match="ambiguous"):
        fb.LinearRegression().fit(CARS[["km"]], KM).predict(write("id,km\n1,170.420\n"))


@pytest.mark.parametrize("make", [fb.NaiveBayes, fb.LinearRegression])
def test_further_training_knows_what_the_model_does(write, make):
    model = make().fit(CARS[["km"]], KM % 2)
    with pytest.raises(fb.InputError, match="ambiguous"):
        model.partial_fit(write(german(CARS[["km"]])), KM % 2)


def test_states_that_are_numbers_match_in_the_spelling_of_the_file(write):
    frame = pd.DataFrame({"dose": [1, 1000, 2000] * 10, "rate": [0.5] * 30, "y": list("abc") * 10})
    path = write(german(frame))
    network = fb.learn_parameters({"y": ["dose"]}, path)
    assert network.states["dose"] == [1, 1000, 2000]
    assert network.classifier("y").predict(path).tolist() == frame["y"].tolist()


def test_the_names_of_bins_come_back_from_a_sampled_file(tmp_path):
    moments = pd.date_range("2024-01-01 10:30", periods=50, freq="7h")
    network = fb.learn_parameters({"x": ["when"]}, {"when": moments, "x": np.linspace(0, 9, 50)})
    network.sample_file(30, tmp_path / "rows.csv", seed=0)
    assert_allclose(network.log_likelihood(tmp_path / "rows.csv"), network.log_likelihood(network.sample(30, seed=0)))


def test_an_unread_column_settles_the_order_of_dates(write):
    model = fb.LinearRegression().fit({"day": pd.to_datetime(["2024-01-02", "2024-02-01"])}, [0, 30])
    assert_allclose(model.predict(write("day,other\n01/02/2024,13/02/2024\n")), [30])


@pytest.mark.parametrize("make", [fb.NaiveBayes, fb.NetworkClassifier, fb.LinearRegression])
@pytest.mark.parametrize("source", ["file", "frame"])
def test_a_model_can_force_a_kind(write, make, source):
    days = pd.date_range("2023-12-01", periods=60)
    y = (np.arange(60) > 35) * 1
    clean = pd.DataFrame({"day": days, "code": np.arange(60) ** 2 % 97, "y": y})
    text = clean.assign(day=days.strftime("%Y%m%d"), code=clean["code"].map("{:03}".format))
    data = write(text.to_csv(index=False)) if source == "file" else text
    model = make(kinds={"day": "date", "code": "number"}).fit(data, "y")
    expected = make().fit(clean, "y").predict(clean)
    assert_allclose(model.predict(clean), expected)
    assert_allclose(model.predict(data), expected)


def test_kinds_read_the_text_of_any_source():
    text = {"day": ["01.02.24", "13.02.24", "NA"], "price": ["1.200,5", "3", None]}
    clean = {"day": pd.to_datetime(["2024-02-01", "2024-02-13", None]), "price": [1200.5, 3, None]}
    model = fb.NaiveBayes("gaussian").fit(clean, [0, 1, 1])
    table = fb.open_table(text, kinds={"day": "date", "price": "number"}, date_order="day", decimal=",")
    assert_allclose(model.predict_proba(table), model.predict_proba(clean))
    with pytest.raises(fb.InputError, match="'01.02.24' in column 'day', row 1 .*date_format"):
        model.predict(fb.open_table(text, kinds={"day": "date"}))


IDS = ["1.10", "1.1", "008.45", "+4915112345", "12E345", "NA", " 7", "2024-01-15", "0x1F", "-0", "9" * 20]


@pytest.mark.parametrize("cell", IDS)
def test_kept_text_is_unchanged(write, blocks, tmp_path, cell):
    model = fb.NaiveBayes().fit({"x": ["a", "b"]}, [0, 1])
    path = write("x,id\n" + "a,1\n" * 30 + f'a,{cell}\nb,\nb,""\n')
    expected = [*["1"] * 30, cell, None, ""]
    fb.score_file(model, path, tmp_path / "out.parquet", keep=["id"])
    assert pq.read_table(tmp_path / "out.parquet")["id"].to_pylist() == expected
    assert fb.score_batches(model, path, keep=["id"]).read_all()["id"].to_pylist() == expected


def test_a_models_states_win_over_markers_and_kept_whole_numbers_stay_numbers(write, tmp_path):
    model = fb.NaiveBayes().fit({"x": ["NA", "01", "1", "None"]}, ["a", "b", "c", "d"])
    path = write("x,n\nNA,1\n01,\n1,-3\nnone,9007199254740993\n?,5\n")
    report = fb.score_file(model, path, tmp_path / "s.parquet", keep=["n"])
    scores = pq.read_table(tmp_path / "s.parquet").to_pydict()
    assert (scores["prediction"][:4], report.missing, report.unseen) == (["a", "b", "c", "d"], {"x": 1}, {})
    assert scores["n"] == [1, None, -3, 9007199254740993, 5]


def test_impute_gives_binned_numbers_and_leaves_other_columns(write):
    network = fb.learn_parameters({"y": ["x"]}, {"x": [0.5, 1.5], "y": ["a", "b"]}, kinds={"x": [1]})
    filled = network.impute(write("id;x;y\n1.10;1,5;\n1.1;0,5;a\n")).to_pydict()
    assert (filled["id"], filled["x"], filled["y"]) == (["1.10", "1.1"], [1.5, 0.5], ["b", "a"])


@pytest.mark.parametrize("words", [("yes", "no"), ("Yes", "No"), ("t", "f"), ("TRUE", "FALSE")])
def test_words_that_duckdb_makes_booleans_still_match(write, words):
    path = write("x,y\n" + f"{words[0]},{words[0]}\n{words[1]},{words[1]}\n{words[0]},{words[1]}\n" * 17)
    booleans = duckdb.sql(f"SELECT x::BOOLEAN AS x, y::BOOLEAN AS y FROM read_csv('{path}')")
    for training, scoring in [(path, booleans), (booleans, path)]:
        model = fb.NaiveBayes().fit(training, "y")
        assert_allclose(model.predict_proba(scoring), model.predict_proba(training))
        assert fb.evaluate(model, scoring).accuracy == fb.evaluate(model, training).accuracy


TWO_PASSES = {
    "TAN": lambda path: fb.NetworkClassifier().fit(path, "teuer"),
    "structure": fb.learn_structure,
    "quantile": lambda path: fb.LinearRegression("absolute").fit(path, "preis"),
    "batches": lambda path: fb.score_batches(fb.NaiveBayes().fit(CARS, "teuer"), path).read_all(),
}


@pytest.mark.parametrize("job", TWO_PASSES)
def test_a_job_of_two_passes_parses_once_if_the_file_can_be_held(write, monkeypatch, job):
    parsed = []
    parse = blocks_module.parse
    monkeypatch.setattr(blocks_module, "parse", lambda *arguments: parsed.append(1) or parse(*arguments))
    path = write(CARS.to_csv(index=False))
    TWO_PASSES[job](path)
    assert len(parsed) == 1
    monkeypatch.setattr(table_module, "MOST_HELD_BYTES", 100)
    TWO_PASSES[job](path)
    assert len(parsed) >= 3

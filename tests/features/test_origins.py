import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pytest

import fastbayes as fb


def frame_of(rows):
    generator = np.random.default_rng(0)
    return pd.DataFrame({"a": generator.normal(size=rows), "t": np.arange(rows) % 2})


def inputs_of(data, y, sample_weight=None):
    return fb.NaiveBayes().fit(data, y, sample_weight).feature_names_in_.tolist()


def test_in_a_small_table_only_the_column_itself_is_the_target():
    frame = frame_of(6)
    assert inputs_of(frame, frame["t"].values) == ["a"]
    assert inputs_of(frame, frame["t"].tolist()) == ["a", "t"]


def test_a_column_that_differs_in_one_row_is_an_input():
    frame = frame_of(1000)
    y = frame["t"].to_numpy().copy()
    y[123] ^= 1
    assert inputs_of(frame, y) == ["a", "t"]
    assert inputs_of(frame, pd.Series(y, name="t")) == ["a", "t"]


def test_a_named_target_is_not_looked_for_under_other_names():
    frame = frame_of(1000)
    assert inputs_of(frame, frame["t"].rename("label")) == ["a", "t"]


def test_missing_targets_and_weights_are_found_too():
    frame = frame_of(1000).astype({"t": float}).assign(w=np.arange(1000) % 7 + 1.0)
    frame.loc[[0, 999], "t"] = np.nan
    assert inputs_of(frame, frame["t"].to_numpy().copy(), frame["w"].tolist()) == ["a"]


@pytest.mark.parametrize("name", ["rows.csv", "rows.parquet"])
def test_a_series_is_found_in_the_file_that_it_came_from(name, tmp_path):
    frame = frame_of(100)
    getattr(frame, f"to_{name.partition('.')[2]}")(tmp_path / name, index=False)
    assert inputs_of(tmp_path / name, frame["t"]) == ["a"]


def as_file(name):
    def write(frame, folder):
        getattr(frame, f"to_{name.partition('.')[2]}")(folder / name, index=False)
        return folder / name

    return write


SOURCES = {
    "CSV": as_file("rows.csv"),
    "Parquet": as_file("rows.parquet"),
    "a lazy frame": lambda frame, folder: pl.from_pandas(frame).lazy(),
    "DuckDB": lambda frame, folder: duckdb.connect().from_df(frame),
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("labels", [[0, 1], ["no", "yes"], [0.0, np.nan, 2.0], [False, True]], ids=str)
def test_an_array_without_a_name_is_found_in_any_source(source, labels, tmp_path):
    frame = frame_of(102).assign(
        t=labels * (102 // len(labels)), w=np.linspace(1, 2, 102), other=np.arange(102) % 2 + 5
    )
    data = SOURCES[source](frame, tmp_path)
    assert inputs_of(data, frame["t"].to_numpy(), frame["w"].to_numpy()) == ["a", "other"]


RECODINGS = {
    "a threshold": lambda column: column > 0.3,
    "ranges": lambda column: pd.cut(column, [-9, -1, 1, 9], labels=["low", "middle", "high"]).astype(str),
}


@pytest.mark.parametrize("recoding", RECODINGS)
@pytest.mark.parametrize("decimals", [1, 12])
def test_a_recoded_target_takes_its_column_out(recoding, decimals):
    frame = frame_of(200).round(decimals)
    assert inputs_of(frame, RECODINGS[recoding](frame["a"])) == ["t"]
    assert inputs_of(frame, frame["t"].astype(str)) == ["a"]
    assert fb.LinearRegression().fit(frame, np.exp(frame["a"])).feature_names_in_.tolist() == ["t"]


@pytest.mark.parametrize("decimals", [1, 12])
def test_a_column_stays_an_input_for_its_own_next_value(decimals):
    frame = frame_of(200).round(decimals)
    assert inputs_of(frame, frame["a"].shift(-1) > 0) == ["a", "t"]
    assert fb.LinearRegression().fit(frame, frame["a"].shift(-1)).feature_names_in_.tolist() == ["a", "t"]

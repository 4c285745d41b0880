import numpy as np
import pandas as pd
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

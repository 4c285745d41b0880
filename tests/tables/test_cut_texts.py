"""Every printed cut sorts the rows as the model does. The oracle reads the text back, as a person would."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import fastbayes as fb
from fastbayes.base.model_files import read_model_file, write_model_file
from fastbayes.plots.figures import short

_STEPS = np.arange(240)
_NOON = pd.Timestamp("2023-01-16 12:00")
COLUMNS = {
    "days as numbers": 20230101 + _STEPS // 8,
    "cents": (12_345_600 + _STEPS) / 100,
    "far from zero": 1e9 + np.sort(np.random.default_rng(0).normal(size=240)),
    "normal": np.sort(np.random.default_rng(0).normal(size=240)),
    "float32": (_STEPS / 10).astype(np.float32),
    "tiny": -1e-12 - _STEPS[::-1] * 1e-21,
    "neighbouring floats": 1 + _STEPS * 2.0**-52,
    "days": _NOON.normalize() + pd.to_timedelta(_STEPS, "D"),
    "seconds": _NOON + pd.to_timedelta(_STEPS + 1, "s"),
    "milliseconds": _NOON + pd.to_timedelta(_STEPS, "ms"),
    "before 1970": pd.Timestamp("1969-12-31 23:59:59") + pd.to_timedelta(_STEPS, "ms"),
}
EACH_COLUMN = pytest.mark.parametrize("column", COLUMNS)


def table_of(column):
    return pd.DataFrame({"x": COLUMNS[column], "t": np.where(_STEPS < 128, "early", "late")})


def read_cut(text, cells):
    if cells.dtype.kind != "M":
        return float(text)
    assert re.match(r"\d{4}-\d\d-\d\d", text)
    return pd.Timestamp(text)


def rows_in(label, cells):
    cells = cells if cells.dtype.kind == "M" else cells.astype(float)
    if label.startswith("over "):
        return cells > read_cut(label.removeprefix("over "), cells)
    low, high = label.split(" to ")
    is_up_to = cells <= read_cut(high, cells)
    return is_up_to if low == "up" else is_up_to & (cells > read_cut(low, cells))


@EACH_COLUMN
@pytest.mark.parametrize("kind", ["quantile", "uniform"])
def test_a_networks_labels_hold_the_rows_that_it_counted(column, kind):
    table = table_of(column)
    network = fb.learn_parameters(fb.DAG({"x": [], "t": ["x"]}), table, kinds={"x": kind})
    counts = [rows_in(label, table["x"]).sum() for label in network.states["x"]]
    assert_array_equal(counts, network.training_.counts["x"])


@EACH_COLUMN
def test_a_trees_rules_hold_their_support(column):
    table = table_of(column)
    first, second = fb.NeuralTreeClassifier(max_steps=50).fit(table, "t").rules()
    assert rows_in(first.conditions[0].replace("x <=", "up to"), table["x"]).sum() == first.support == 128
    assert rows_in(second.conditions[0].replace("x >", "over"), table["x"]).sum() == second.support


@EACH_COLUMN
def test_the_rows_of_an_additive_label_share_one_score(column):
    table = table_of(column)
    model = fb.AdditiveClassifier().fit(table, "t")
    scores = model.predict_log_proba(table)[:, 0]
    (term,) = model.terms_.values()
    for label in term.axes[0].labels[:-1]:
        assert len(set(scores[rows_in(label, table["x"])])) == 1


def test_show_prints_the_cut_itself(command):
    table_of("days as numbers").to_csv("days.csv", index=False)
    command("fit days.csv -t t --model naive-bayes -o days.fbm")
    assert "20230116.5" in command("show days.fbm").stdout


def network_cut_at(cuts, values):
    return fb.learn_parameters(fb.DAG({"x": []}), {"x": values}, kinds={"x": cuts})


@pytest.mark.parametrize(
    ("cut", "values", "label"),
    [
        (0.1 + 0.2, [0.3, 0.4], "up to 0.3"),
        (0.1 + 0.2, [0.1 + 0.2, 0.4], "up to 0.30000000000000004"),
        (1 / 3, [0.3, 0.4], "up to 0.3333333"),
        (2e7, [1.5, 3e7], "up to 2e+07"),
        (20230116.5, [1.5, 3e7], "up to 20230116.5"),
    ],
)
def test_a_users_cut_stays_and_has_a_short_label_where_that_is_right(cut, values, label):
    network = network_cut_at([cut], values)
    assert network.cuts["x"].tolist() == [cut]
    assert network.states["x"][0] == label


def test_a_released_network_takes_the_labels_that_it_had(tmp_path):
    path = tmp_path / "network.fbm"
    network_cut_at([0.1 + 0.05, 20230116.5], [0.1, 0.1 + 0.05, 0.5, 3e7]).save(path)
    kind, _, content = read_model_file(path)
    del content["variables"][0]["abridged"]
    write_model_file(path, kind, content)

    network = fb.load(path)
    assert list(network.states["x"]) == ["up to 0.15", "0.15 to 20230116.5", "over 20230116.5"]
    assert network.query("x")["over 2.023012e+07"] == network.query("x")[3e7]
    labelled = network.log_likelihood({"x": ["up to 0.15", "0.15 to 2.023012e+07"]})
    assert_array_equal(labelled, network.log_likelihood({"x": [0.1, 5.0]}))


def test_a_picture_never_cuts_a_range_short():
    for label in ("20230116.5 to 20230216.5", "> 2023-01-16 12:00:00 or missing", "up to -1.234567e-12"):
        assert short(label, 12) == label
    assert short("up to the person who asks", 12) == "up to the p…"

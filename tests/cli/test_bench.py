import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastbayes as fb
from tests.network.reference import grid, heart

QUICK = "--seconds 0.002 --rows 300"


def test_a_network_by_method_share_and_threads(command):
    heart().save("n.bif")
    report = json.loads(
        command(f"bench n.bif {QUICK} --threads 1 --threads 2 --observed 0.5 --json --plot b.svg").stdout
    )
    by_setting = {(row["method"], row["threads"]): row for row in report["measurements"]}
    assert len(by_setting) == 8
    assert by_setting["variable_elimination", 1]["error"] is None
    for method in ("rejection", "likelihood_weighting", "gibbs"):
        assert 0 < by_setting[method, 1]["error"] < 0.03
    for row in by_setting.values():
        assert row["median_latency"] <= row["p99_latency"]
        assert row["rows_per_second"] > 0
    assert "gibbs, HD, 50% observed" in Path("b.svg").read_text()
    Path("rows.csv").write_text("bp,cp\nHIGH,?\nlow,no\n")
    assert "rows a second" in command(f"bench n.bif rows.csv {QUICK} -t E --method likelihood-weighting").stdout


def test_a_refusal_is_a_row_of_the_table(command):
    grid(30, 3).save("wide.fbm")
    result = command(f"bench wide.fbm {QUICK} -t 29,29 --observed 0 --method variable_elimination --plot b.svg")
    assert "past the memory limit" in result.stdout


@pytest.mark.parametrize(
    "model",
    [fb.NaiveBayes(kinds={"t": "text"}), fb.LinearRegression(), fb.NeuralTreeClassifier(max_steps=50)],
    ids=repr,
)
def test_a_model_on_made_up_rows_and_on_its_own(command, model):
    frame = pd.DataFrame(
        {"x": np.linspace(0, 1, 60), "t": ["a b", "c"] * 30, "day": pd.date_range("2020-01-01", periods=60)}
    )
    frame.assign(y=frame["x"].round()).to_csv("rows.csv", index=False)
    model.fit("rows.csv", "y").save("m.fbm")
    for data in ("", "rows.csv"):
        (row,) = json.loads(command(f"bench m.fbm {data} {QUICK} --threads 1 --json").stdout)["measurements"]
        assert row["target"] == "y"
        assert row["rows_per_second"] > 0
        assert row["peak_megabytes"] > 10

"""Commands say which columns were left out and why, and the option that they name does keep one."""

import json

import numpy as np
import pandas as pd
import pytest

import fastbayes as fb

ROWS = 200
LEFT_OUT = {"rownames": "identifier", "id": "identifier", "email": "identifier"}
FITS = [
    "-t label",
    "-t label --model tan",
    "-t label --model network",
    "-t label --model tree --max-depth 2",
    "-t amount --model regression",
]


@pytest.fixture(autouse=True)
def table(command):
    generator = np.random.default_rng(0)
    x = generator.normal(size=ROWS)
    columns = {
        "rownames": np.arange(1, ROWS + 1),
        "id": generator.permutation(ROWS),
        "email": [f"person{row}@example.org" for row in range(ROWS)],
        "x": x,
        "amount": x + generator.normal(size=ROWS),
        "label": np.where(x + generator.normal(size=ROWS) > 0, "yes", "no"),
    }
    pd.DataFrame(columns).to_csv("t.csv", index=False)


def assert_explains(text):
    for name, reason in LEFT_OUT.items():
        assert any(name in line and reason in line for line in text.splitlines())
    assert "--kind NAME=number" in text


@pytest.mark.parametrize("line", [*(f"fit t.csv -o m.fbm {fit}" for fit in FITS), "learn t.csv -o m.fbm", "info t.csv"])
def test_a_command_names_what_it_leaves_out_and_how_to_keep_it(command, line):
    result = command(f"{line} --json")
    assert json.loads(result.stdout)["left_out"] == LEFT_OUT
    assert_explains(result.stderr)

    kept = command(f"{line} --json --kind id=number")
    assert json.loads(kept.stdout)["left_out"].keys() == LEFT_OUT.keys() - {"id"}


@pytest.mark.parametrize("fit", FITS)
def test_show_names_what_the_fit_left_out(command, fit):
    command(f"fit t.csv -o m.fbm {fit}")
    assert_explains(command("show m.fbm").stdout)
    assert json.loads(command("show m.fbm --json").stdout)["left_out"] == LEFT_OUT


def test_row_numbers_are_not_variables(command):
    command("learn t.csv -o n.fbm")
    assert list(fb.load("n.fbm").variables) == ["x", "amount", "label"]
    assert json.loads(command("info t.csv --json").stdout)["names"] == ["x", "amount", "label"]


@pytest.mark.parametrize("line", ["fit gaps.csv -t label -o m.fbm", "learn gaps.csv -o m.fbm", "info gaps.csv"])
def test_empty_and_ignored_columns_are_named(command, line):
    pd.read_csv("t.csv", usecols=["x", "amount", "label"]).assign(void=None).to_csv("gaps.csv", index=False)
    message = command(f"{line} --ignore amount").stderr
    assert "Columns left out: amount (ignored), void (empty)" in message
    assert "--kind" not in message


def test_ridge_keeps_a_collinear_column(command):
    frame = pd.read_csv("t.csv", usecols=["x", "amount"])
    frame.assign(twice=2 * frame["x"]).to_parquet("twice.parquet")
    line = "fit twice.parquet -t amount --model regression -o m.fbm --json"
    message = command(line).stderr
    assert "(collinear)" in message
    assert "--ridge" in message
    assert json.loads(command(f"{line} --ridge 1").stdout)["left_out"] == {}

import io
import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pyarrow import parquet

import fastbayes as fb
from fastbayes.cli import main
from tests.classifiers.additive.loans import fitted, loans

FIT = "fit t.csv -t grade --ignore note --ignore opened"


@pytest.fixture(autouse=True)
def files(command):
    loans(400).to_csv("t.csv", index=False)
    fitted(2).save("m.fbm")


def test_the_default_fit_matches_the_library(command):
    options = "--interactions 'age, home' --interactions age,shop,weight --monotone age=down"
    result = command("fit - -t grade --ignore note -o a.fbm " + options, stdin=Path("t.csv").read_bytes())
    assert "2 interactions" in result.stderr
    model = fb.AdditiveClassifier([("age", "home"), ("age", "shop", "weight")], {"age": -1}, "note")
    assert_allclose(fb.load("a.fbm").predict_proba("t.csv"), model.fit("t.csv", "grade").predict_proba("t.csv"))


@pytest.mark.parametrize(
    ("options", "model"),
    [
        ("", "additive"),
        ("--kind age=30,50 --kind weight=categorical", "additive"),
        ("--interactions none", "additive"),
        ("--continuous gaussian", "naive-bayes"),
        ("--alpha 0.5", "naive-bayes"),
        ("--bins 4", "naive-bayes"),
        ("--prior uniform", "naive-bayes"),
        ("--calibrate", "naive-bayes"),
        ("--kind age=kde", "naive-bayes"),
        ("--max-parents 2 --alpha 2", "network"),
        ("--ridge 1", "regression"),
        ("--no-intercept", "regression"),
        ("--max-depth 1", "tree"),
    ],
)
def test_an_option_chooses_its_model(command, options, model):
    result = command(f"{FIT} --holdout 0.3 --json {options}")
    assert json.loads(result.stdout)["model"] == model
    assert (f"Using --model {model}" in result.stderr) == (model != "additive")


@pytest.mark.parametrize(
    ("target", "options", "model"),
    [
        (np.linspace(0, 1, 30), "", "regression"),
        (900 + 37 * np.arange(30), "", "regression"),
        (900 + 37 * np.arange(600) % 5550, "", "regression"),
        (900 + 37 * np.arange(30), "--kind Y=categorical", "additive"),
        (900 + 37 * np.arange(30), "--weight count", "additive"),
        ([f"{price:.2f}" for price in np.arange(600) % 30 / 2], "", "regression"),
        ([*map(str, range(29)), "29b"] * 3, "", "additive"),
        (np.arange(300) % 30, "", "additive"),
        (np.arange(100) % 10 / 2, "", "additive"),
    ],
)
def test_a_plainly_numeric_target_chooses_regression(command, target, options, model):
    pd.DataFrame({"x": np.arange(len(target)) % 7, "count": 50, "y": target}).to_csv("n.csv", index=False)
    result = command(f"fit - -t y -o n.fbm --json {options}", stdin=Path("n.csv").read_bytes())
    assert json.loads(result.stdout)["model"] == model
    assert ("since y holds amounts" in result.stderr) == (model == "regression")


def test_too_many_classes_are_refused_naming_naive_bayes(command):
    pd.DataFrame({"x": np.arange(2400) % 7, "y": [f"c{row // 2}" for row in range(2400)]}).to_csv("n.csv", index=False)
    assert "--model naive-bayes" in command("fit n.csv -t y -o n.fbm", 1).stderr


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (f"{FIT} -o a.fbm --monotone age=up --alpha 1", "No model takes all of --monotone, --alpha"),
        (f"{FIT} -o a.fbm --model additive --alpha 1", "--alpha is not an option of --model additive"),
        (f"{FIT} -o a.fbm --monotone age=1", "'1' is not one of 'up', 'down'"),
        (f"{FIT} -o a.fbm --interactions age", "two or three columns"),
        (f"{FIT} -o a.fbm --interactions auto --interactions age,home", "auto or none alone"),
        ("show m.fbm --base-odds 3", "--base-odds is for --scorecard"),
        ("show m.fbm --scorecard - --json", "cannot share standard output"),
    ],
)
def test_a_wrong_command_line_is_refused(command, line, message):
    assert message in command(line, 2).stderr


def test_show(command):
    model = fitted(2)
    description = command("show m.fbm").stdout
    assert all(part in description for part in ("age × home × shop", "triple", "from 18 to 79", "4 words"))
    assert f"{model.terms_['home'].values[1, 1]:+.3f} ±" in command("show m.fbm --column HOME").stdout
    assert "rent" in command("show m.fbm --column 'home x age' --plot pair.svg").stdout
    assert "age × home" in Path("pair.svg").read_text()
    shown = json.loads(command("show m.fbm --json").stdout)
    assert list(shown["terms"]) == list(model.terms_)
    assert_allclose(shown["terms"]["age × home"]["values"], model.terms_["age × home"].values)
    assert shown["terms"]["age"]["axes"][0]["cuts"] == model.terms_["age"].axes[0].cuts.tolist()


def test_show_writes_the_scorecard(command):
    command("show m.fbm --scorecard card.parquet --base-points 0 --base-odds 2 --points-to-double 5 --label 1")
    assert parquet.read_table("card.parquet").equals(fitted(2).scorecard(0, 2, 5, label=1))

    fb.AdditiveClassifier().fit({"=1+1": ["a", "b"] * 9}, [0, 1] * 9).save("odd.fbm")
    card = pd.read_csv(io.StringIO(command("show odd.fbm --scorecard -").stdout))
    assert card.loc[1, ["term", "condition"]].tolist() == ["'=1+1", "'=1+1 = 'a'"]


def test_score_evaluate_and_bench(command):
    scores = pd.read_csv(io.StringIO(command("score m.fbm t.csv --explain 1").stdout))
    found = fitted(2).explain(loans(400))
    assert_allclose(scores["p_1"], fitted(2).predict_proba(loans(400))[:, 1])
    assert_allclose(scores["contribution_1"].fillna(0), found.values.max(axis=1).clip(0))
    report = json.loads(command("evaluate m.fbm t.csv --json").stdout)
    assert report["accuracy"] == pytest.approx((scores["prediction"] == loans(400)["grade"]).mean())
    assert "rows a second" in command("bench m.fbm --rows 100 --seconds 0.01 --threads 1").stdout


def test_a_fit_shows_its_passes_on_a_terminal(monkeypatch):
    terminal = io.StringIO()
    terminal.isatty = lambda: True
    monkeypatch.setattr(sys, "stderr", terminal)
    monkeypatch.setenv("TERM", "xterm")
    main([*FIT.split(), "-o", "a.fbm"], standalone_mode=False)
    assert "Fitting, pass 2" in terminal.getvalue()

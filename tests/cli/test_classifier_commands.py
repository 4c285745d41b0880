import io
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn import naive_bayes

import fastbayes as fb
from tests.generated import mixed_table

TABLE = mixed_table(1000)


@pytest.fixture(autouse=True)
def fitted(command):
    TABLE.to_pandas().to_csv("t.csv", index=False)
    return command("fit t.csv --target label --kind visits=2,5 --kind size=gaussian --ignore shop -o m.fbm")


def test_fit_and_score_match_the_library(command, fitted):
    assert fitted.stdout == ""
    assert "1,000 rows" in fitted.stderr
    assert "shop (ignored)" in fitted.stderr
    model = fb.NaiveBayes(kinds={"visits": [2, 5], "size": "gaussian"}, ignore=["shop"]).fit(TABLE, "label")
    result = command("score m.fbm - --keep label --threads 2", stdin=Path("t.csv").read_bytes())
    assert_allclose(pd.read_csv(io.StringIO(result.stdout)).iloc[:, 2:], model.predict_proba(TABLE), atol=1e-12)
    assert "rows a second" in result.stderr
    assert json.loads(command("score m.fbm t.csv -o s.parquet --json").stdout)["missing"] == model.training_.missing


def test_evaluate(command):
    expected = fb.evaluate(fb.load("m.fbm"), TABLE)
    assert json.loads(command("evaluate m.fbm t.csv --json").stdout)["confusion"] == expected.confusion.tolist()
    assert f"{expected.accuracy:.2%}" in command("evaluate m.fbm t.csv").stdout


def test_held_out_rows_are_not_learned_from(command):
    Path("u.csv").write_text("x,y\n" + "".join(f"v{row},{row % 2}\n" for row in range(1000)))
    report = json.loads(command("fit u.csv -t y --kind x=categorical --holdout 0.2 --json").stdout)
    assert report["rows"] + report["holdout"]["rows"] == 1000
    assert 150 < report["holdout"]["rows"] == report["holdout"]["unseen"]["x"] < 250


def test_show(command):
    description = command("show m.fbm").stdout
    for part in ("gaussian", "3 bins, cut at 2, 5", "dark grey", "ignored"):
        assert part in description
    assert "over 5" in command("show m.fbm --column visits").stdout
    assert json.loads(command("show m.fbm --json").stdout)["attributes"]["visits"]["cuts"] == [2, 5]


@pytest.mark.parametrize("name", ["GaussianNB", "CategoricalNB", "MultinomialNB", "BernoulliNB", "ComplementNB"])
def test_show_gives_every_estimate_that_scikit_learn_has(command, name):
    X = np.random.default_rng(0).integers(3, size=(30, 4))
    y = np.arange(30) % 2
    getattr(fb, name)().fit(X, y).save("s.fbm")
    shown = json.loads(command("show s.fbm --json").stdout)
    theirs = getattr(naive_bayes, name)().fit(X, y)
    estimates = {key for key in vars(theirs) if key.endswith("_")} - {"n_features_in_", "class_prior_"}
    for key in estimates:
        assert_allclose(shown[key.removesuffix("_")], getattr(theirs, key))


@pytest.mark.parametrize(
    ("model", "picture"),
    [
        ("-t label", "--column size --column colour"),
        ("-t label --model tan", "-e colour=red"),
        ("-t label --model tree --max-depth 2", ""),
        ("-t label --model tree --max-depth 2", "--picture strengths"),
        ("-t size --model regression", ""),
        ("-t size --model regression", "--data t.csv"),
    ],
)
def test_show_draws_each_family(command, model, picture):
    command(f"fit t.csv {model} -o d.fbm")
    command(f"show d.fbm --plot d.svg {picture}")
    assert "<svg" in Path("d.svg").read_text()


def test_show_names_the_loss_of_a_median_regression(command):
    command("fit t.csv -t size --model regression --loss absolute -o r.fbm")
    assert "by quantile 0.5" in command("show r.fbm").stdout


@pytest.mark.parametrize("model", ["naive-bayes", "tan", "network", "tree"])
def test_a_classifier_on_prices_is_refused_naming_the_options_that_work(command, model):
    prices = 900 + 37 * np.arange(516)
    pd.DataFrame({"size": np.sqrt(prices), "price": prices}).to_csv("prices.csv", index=False)
    message = command(f"fit prices.csv -t price --model {model} -o p.fbm", 1).stderr
    for option in ("--model regression", "--kind price=categorical"):
        assert option in message
        command(f"fit prices.csv -t price {option} -o p.fbm")


def test_markup_and_control_characters_are_shown_as_text(command):
    fb.NaiveBayes().fit({"[bold]x": ["\x1b[2J"]}, ["[/a]"]).save("odd.fbm")
    assert all(part in command("show odd.fbm").stdout for part in ("[bold]x", "\\x1b[2J", "[/a]"))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit t.csv -t lable -o m.fbm", "no column 'lable' in t.csv. The nearest is 'label'"),
        ("fit absent.csv -t label -o m.fbm", "no file absent.csv"),
        ("fit header.csv -t label -o m.fbm", "no rows in header.csv"),
        ("fit t.csv -t label -o t.csv", "also an input"),
        ("fit inf.csv -t label -o m.fbm", "inf in column 'size', row 1,001 of inf.csv"),
        ("score m.fbm inf.csv", "inf in column 'size', row 1,001 of inf.csv"),
        ("score m.fbm word.csv -o s.csv", "'big' in column 'size', row 1,001 of word.csv"),
        ("score t.csv m.fbm", "t.csv is not a fastbayes model"),
        ("score absent.fbm t.csv -o t.csv", "no file absent.fbm"),
        ("evaluate m.fbm m.fbm", "not a table file"),
    ],
)
def test_bad_input_gets_one_message_and_changes_nothing(command, line, message):
    clean = Path("t.csv").read_text()
    Path("header.csv").write_text(clean.splitlines()[0])
    Path("inf.csv").write_text(clean + "inf,red,1,north,c0\n")
    Path("word.csv").write_text(clean + "big,red,1,north,c0\n")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = command(line, status=1)
    assert message in result.stderr
    assert (result.stdout, len(result.stderr.splitlines())) == ("", 1)
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_real_process_that_runs_out_of_disk_leaves_the_earlier_output():
    Path("s.csv").write_text("earlier")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))"
    program = [sys.executable, "-c", f"{limit}; from fastbayes.cli import run; run()"]
    result = subprocess.run([*program, "score", "m.fbm", "t.csv", "-o", "s.csv"], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (1, "Error: Cannot write s.csv: File too large.\n")
    assert (Path("s.csv").read_text(), len(list(Path().iterdir()))) == ("earlier", 3)

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_score, recall_score

import fastbayes as fb


def echoes(rows, seed):
    """Four copies of one column, so the right temperature is four."""
    generator = np.random.default_rng(seed)
    y = (generator.random(rows) < 0.3).astype(int)
    return pd.DataFrame(dict.fromkeys("abcd", y + generator.normal(size=rows))).assign(y=y)


@pytest.mark.parametrize("kind", ["gaussian", "kde", "bins"])
def test_calibration_undoes_repeated_evidence(kind, tmp_path):
    model, held = fb.NaiveBayes(kind).fit(echoes(30_000, 0), "y"), echoes(30_000, 1)
    before = fb.evaluate(model, held).log_loss
    model.calibrate(held).calibrate(held).save(tmp_path / "m.fbm")
    after = fb.evaluate(fb.load(tmp_path / "m.fbm"), held)
    assert model.temperature_ == pytest.approx(4, rel=0.07)
    assert after.log_loss < 0.7 * before
    assert max(abs(band["probability"] - band["frequency"]) for band in after.calibration if band["rows"] > 1000) < 0.04
    assert model.fit(held, "y").temperature_ == 1


def test_contributions_add_up_to_the_log_odds():
    generator = np.random.default_rng(0)
    y = generator.integers(3, size=700)
    frame = pd.DataFrame(generator.normal(size=(700, 3)) + y[:, None], columns=["g", "k", "b"])
    frame = frame.assign(
        c=(y + generator.integers(2, size=700)).astype(str), t=[f"w{own} w{generator.integers(4)}" for own in y]
    )
    frame = frame.mask(generator.random(frame.shape) < 0.1)
    model = (
        fb.NaiveBayes(kinds={"g": "gaussian", "k": "kde", "t": "text"}, informative_gaps=True)
        .fit(frame, y)
        .calibrate(frame, y)
    )
    logs, found = model.predict_log_proba(frame), model.explain(frame)
    assert (found.names, found.label.tolist()) == (list(frame), model.predict(frame).tolist())
    np.testing.assert_allclose(found.log_odds, np.diff(np.sort(logs), axis=1)[:, -1], atol=1e-9)
    np.testing.assert_allclose(model.explain(frame, 0, 2).log_odds, logs[:, 0] - logs[:, 2], atol=1e-9)
    reasons = fb.score_batches(model, frame, explain=2).read_pandas().dropna()
    np.testing.assert_allclose(reasons["contribution_2"], np.sort(found.values)[reasons.index, -2])
    assert reasons["reason_1"].tolist() == [found.names[at] for at in found.values[reasons.index].argmax(axis=1)]


def test_thresholds_and_costs():
    model = fb.NaiveBayes("gaussian").fit(frame := echoes(2000, 0), "y")
    flagged = model.predict_proba(frame)[:, 1] >= 0.2
    for options in ({"threshold": 0.2}, {"threshold": {0: 0.8}}, {"costs": {(1, 0): 4}}, {"costs": [[0, 1], [4, 0]]}):
        assert fb.score_batches(model, frame, **options).read_all()["prediction"].to_pylist() == flagged.tolist()
    row = fb.evaluate(model, frame).thresholds[3]
    assert (row["threshold"], row["precision"], row["recall"]) == pytest.approx(
        (0.2, precision_score(frame["y"], flagged), recall_score(frame["y"], flagged))
    )
    with pytest.raises(fb.InputError, match="does not take the option 'interval'"):
        fb.score_batches(model, frame, interval=0.9)


def test_commands(command):
    echoes(5000, 0).to_csv("rows.csv", index=False)
    command("fit rows.csv -t y --continuous kde --kind a=gaussian --kind b=bins --holdout 0.5 --calibrate -o m.fbm")
    assert json.loads(command("show m.fbm --json --plot m.svg").stdout)["temperature"] == pytest.approx(4, rel=0.25)
    assert "density" in Path("m.svg").read_text()
    assert "kde" in command("show m.fbm").stdout
    assert "false positive rate" in command("evaluate m.fbm rows.csv --thresholds --plot c.png").stdout
    assert (
        command("score m.fbm rows.csv --threshold 0.2").stdout == command("score m.fbm rows.csv --cost '1->0=4'").stdout
    )
    assert "reason_3" in command("score m.fbm rows.csv --explain").stdout

"""Figures by segment, against scikit-learn on each segment's rows."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pytest import approx
from sklearn import metrics

import fastbayes as fb


def sales(rows=900):
    generator = np.random.default_rng(0)
    x = generator.normal(size=rows)
    amount = x + generator.normal(size=rows)
    region = generator.choice(np.array(["region 10", "region 9", None]), rows)
    return pd.DataFrame({"x": x, "region": region, "w": generator.uniform(0.5, 2, rows), "amount": amount})


def each_segment(frame, result):
    assert [figures["segment"] for figures in result.segments] == ["region 9", "region 10", None]
    for figures in result.segments:
        segment = figures.pop("segment")
        yield frame[frame["region"].isna() if segment is None else frame["region"] == segment], figures


@pytest.mark.parametrize("form", ["frame", "stream", "csv"])
def test_a_classifier(form, tmp_path):
    frame = sales().assign(big=lambda own: (own["amount"] > 1).astype(int))
    model = fb.NaiveBayes("gaussian").fit(frame[["x", "big"]], "big")
    frame.to_csv(tmp_path / "sales.csv", index=False)
    data = {"frame": frame, "stream": pa.table(frame).to_reader(100), "csv": tmp_path / "sales.csv"}[form]
    for rows, figures in each_segment(frame, fb.evaluate(model, data, sample_weight="w", by="region")):
        p = model.predict_proba(rows)[:, 1]
        weights = {"sample_weight": rows["w"]}
        expected = {
            "rows": rows["w"].sum(),
            "accuracy": metrics.accuracy_score(rows["big"], p > 0.5, **weights),
            "log_loss": metrics.log_loss(rows["big"], p, **weights),
            "auc": metrics.roc_auc_score(rows["big"], p, **weights),
            "frequency": np.average(rows["big"], weights=rows["w"]),
            "probability": np.average(p, weights=rows["w"]),
        }
        assert figures == approx(expected, abs=1e-9)


def test_a_regression_by_one_of_its_inputs_with_gaps_in_the_target():
    frame = sales()
    frame.loc[::7, "amount"] = np.nan
    model = fb.LinearRegression().fit(frame, "amount", "w")
    result = fb.evaluate(model, frame, sample_weight="w", by="region")
    for rows, figures in each_segment(frame.dropna(subset="amount"), result):
        expected = [
            metric(rows["amount"], model.predict(rows), sample_weight=rows["w"])
            for metric in (metrics.root_mean_squared_error, metrics.mean_absolute_error, metrics.r2_score)
        ]
        assert list(figures.values()) == approx([len(rows), *expected], abs=1e-9)


def test_segments_add_up_over_batches_and_may_lack_a_class():
    rows = 300_000
    x = np.arange(rows) % 3
    data = {"x": x, "y": np.where(x == 2, np.nan, x), "day": np.arange(rows) % 6}
    segments = fb.evaluate(fb.NaiveBayes().fit({"x": [0, 1], "y": [0, 1]}, "y"), data, by="day").segments
    assert [(own["segment"], own["rows"]) for own in segments] == list(enumerate([50_000, 50_000, 0] * 2))
    np.testing.assert_equal([own["accuracy"] for own in segments], [1, 1, np.nan] * 2)


def test_too_many_segments_are_refused():
    frame = sales(1001)
    with pytest.raises(fb.TooLargeError, match="'w' has more than 1,000 values"):
        fb.evaluate(fb.LinearRegression().fit(frame, "amount"), frame, by="w")


def test_the_command(command):
    sales().to_csv("sales.csv", index=False)
    command("fit sales.csv -t amount -o model.fbm")
    *_, last = command("evaluate model.fbm sales.csv --by region").stdout.splitlines()
    assert last.split()[:2] == ["(missing)", str(sales()["region"].isna().sum())]

"""A log target is predicted on its own scale."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import fastbayes as fb
from tests.regression.routes import by_merge, in_pieces


def incomes(rows=4000):
    generator = np.random.default_rng(0)
    x = generator.normal(size=rows)
    return pd.DataFrame({"x": x, "y": np.exp(3 + 0.5 * x + generator.normal(0, 0.8, rows))})


def test_the_fit_is_that_of_the_logarithm_and_predicts_the_mean():
    frame = incomes()
    peer = sm.OLS(np.log(frame["y"]), sm.add_constant(frame["x"])).fit()
    model = by_merge(in_pieces(frame, 1500), None, log_target=True)
    assert_allclose(model.summary().coefficient, peer.params)
    assert_allclose(model.predict_interval(frame), np.exp(peer.get_prediction().conf_int(obs=True)))
    assert_allclose(model.predict(frame), np.exp(peer.fittedvalues + peer.resid.var(ddof=0) / 2))
    assert model.predict(frame).mean() == pytest.approx(frame["y"].mean(), rel=0.02)
    assert fb.evaluate(model, frame).mae == pytest.approx(abs(model.predict(frame) - frame["y"]).mean())
    robust = fb.LinearRegression(log_target=True, stderr="robust").fit(frame, "y")
    assert_allclose(robust.summary().stderr, peer.HC3_se)


def test_a_quantile_needs_no_correction():
    frame = incomes()
    model = fb.LinearRegression("absolute", quantile=0.8, log_target=True).fit(frame, "y")
    assert (frame["y"] < model.predict(frame)).mean() == pytest.approx(0.8, abs=0.001)


def test_bad_input_is_named():
    with pytest.raises(fb.InputError, match=r"0.* in column 'y', row 3.* has no logarithm"):
        fb.LinearRegression(log_target=True).fit({"x": [1, 2, 3], "y": [1, None, 0]}, "y")
    frame = incomes(50)
    with pytest.raises(fb.InputError, match="with log_target and without"):
        fb.LinearRegression(log_target=True).fit(frame, "y").merge(fb.LinearRegression().fit(frame, "y"))


def test_commands(command):
    frame = incomes(200)
    frame.to_csv("rows.csv", index=False)
    command("fit rows.csv -t y --log-target -o m.fbm")
    assert "logarithm" in command("show m.fbm").stdout
    command("score m.fbm rows.csv --interval 0.9 -o scores.csv")
    model = fb.LinearRegression(log_target=True).fit(frame, "y")
    assert_allclose(
        pd.read_csv("scores.csv"), np.column_stack([model.predict(frame), model.predict_interval(frame, 0.9)])
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("far, bound", [(1e6, np.inf), (-1e6, 0.0)])
def test_bounds_far_outside_the_training_range_are_not_gaps(far, bound):
    generator = np.random.default_rng(0)
    x = generator.normal(size=100)
    model = fb.LinearRegression(log_target=True).fit({"x": x, "y": np.exp(x + generator.normal(size=100))}, "y")
    assert model.predict_interval({"x": far}).tolist() == [[bound, bound]]

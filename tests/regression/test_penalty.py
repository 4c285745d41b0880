"""Generalised cross-validation, against the hat matrix itself."""

import numpy as np
import pandas as pd
import pytest

import fastbayes as fb
from tests.regression.routes import by_merge, in_pieces


def noisy(rows, columns=30, seed=0):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(generator.normal(size=(rows, columns))).add_prefix("x")
    y = frame.sum(axis=1) / np.sqrt(columns) + generator.normal(size=rows)
    return frame.assign(c=generator.choice(list("abc"), rows), y=y)


def error_and_freedom(frame, ridge, has_intercept=True):
    X = pd.get_dummies(frame.drop(columns="y")).to_numpy(float)
    U, values, _ = np.linalg.svd(X - has_intercept * X.mean(axis=0), full_matrices=False)
    hat = U * (values**2 / (values**2 + ridge + 1e-18)) @ U.T + has_intercept / len(X)
    return ((frame["y"] - hat @ frame["y"]) ** 2).sum(), len(X) - hat.trace()


@pytest.mark.parametrize("ridge", [0, 20])
def test_the_estimate_for_new_rows_follows_its_formula(ridge):
    frame = noisy(60)
    error, freedom = error_and_freedom(frame, ridge)
    summary = fb.LinearRegression(ridge=ridge).fit(frame, "y").summary()
    assert summary.gcv_r_squared == pytest.approx(1 - error / freedom**2 / (frame["y"].var() / 59))


def test_it_is_right_on_average_where_the_training_figure_is_not():
    models = [fb.LinearRegression().fit(noisy(90, seed=seed), "y") for seed in range(1, 60)]
    new = noisy(5000)
    actual = np.mean([model.score(new) for model in models])
    assert np.mean([model.summary().gcv_r_squared for model in models]) == pytest.approx(actual, abs=0.06)
    assert np.mean([model.summary().r_squared for model in models]) > actual + 0.4
    assert "ridge set to auto" in str(models[0].summary())


def test_a_fit_through_all_rows_says_so():
    summary = fb.LinearRegression().fit(noisy(21), "y").summary()
    assert np.isnan(summary.gcv_r_squared)
    assert "R² on new rows is unknown" in str(summary)


@pytest.mark.parametrize("rows", [20, 60, 400])
@pytest.mark.parametrize("has_intercept", [True, False])
def test_the_chosen_penalty_has_the_least_criterion(rows, has_intercept):
    frame = noisy(rows)
    frame["x0"] *= 1e5

    def criterion(ridge):
        error, freedom = error_and_freedom(frame, ridge, has_intercept)
        return error / (freedom - 1) ** 2 if freedom > 1 else np.inf

    model = fb.LinearRegression(ridge="auto", fit_intercept=has_intercept).fit(frame, "y")
    assert criterion(model.ridge_) <= 1.001 * min(map(criterion, np.logspace(-3, 5, 40)))
    given = fb.LinearRegression(ridge=model.ridge_, fit_intercept=has_intercept).fit(frame, "y")
    assert model.coef_ == pytest.approx(given.coef_)


def test_pieces_and_files_choose_the_same(command):
    frame = noisy(60)
    frame.to_csv("rows.csv", index=False)
    command("fit rows.csv -t y --ridge auto -o m.fbm")
    assert by_merge(in_pieces(frame, 7), None, ridge="auto").ridge_ == pytest.approx(fb.load("m.fbm").ridge_)
    assert "Ridge penalty" in command("show m.fbm").stdout


@pytest.mark.parametrize("rows", [{"x": [1], "y": [2]}, {"x": [1, 1], "y": [2, 2]}, {"x": [1, 2, 3], "y": [2, 2, 2]}])
def test_there_may_be_nothing_to_choose(rows):
    assert fb.LinearRegression(ridge="auto").fit(rows, "y").predict(rows) == pytest.approx(rows["y"])

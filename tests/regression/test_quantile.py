import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import linprog

import fastbayes as fb
from fastbayes.regression import chunks


def problem(kind, rows, seed):
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(rows, 4))
    if kind == "tied":
        return X.round(), X.round() @ [1, 2, 0, -1] + generator.integers(-1, 2, rows)
    if kind == "zeros":
        return X, generator.exponential(size=rows) * (generator.random(rows) < 0.3)
    X = np.exp(2 * X) if kind == "skewed" else X * [1, 1e6, 1e-5, 1] + [0, 1e8, 0, 0] if kind == "units" else X
    return X, (X / X.std(axis=0)) @ [1, 2, 0, -1] + (
        generator.standard_cauchy(rows) if kind != "normal" else generator.normal(size=rows)
    )


def loss(residuals, quantile, weights=1):
    return (weights * residuals * (quantile - (residuals < 0))).sum()


def optimum(X, y, quantile, weights):
    design = np.linalg.qr(np.column_stack([np.ones(len(y)), X - X.mean(axis=0)]))[0] * len(y) ** 0.5
    return -linprog(
        -y, A_eq=design.T, b_eq=np.zeros(design.shape[1]), bounds=np.outer(weights, [quantile - 1, quantile])
    ).fun


@pytest.mark.parametrize("kind", ["normal", "heavy", "tied", "zeros", "skewed", "units"])
@pytest.mark.parametrize(("rows", "quantile"), [(12, 0.5), (300, 0.9), (9000, 0.5), (9000, 0.02), (12_000, 0.7)])
def test_the_objective_is_a_linear_programs_optimum(kind, rows, quantile):
    X, y = problem(kind, rows, rows)
    weights = np.random.default_rng(0).uniform(0.1, 3, rows) if quantile == 0.7 else np.ones(rows)
    model = fb.LinearRegression("absolute", quantile=quantile).fit(X, y, weights if quantile == 0.7 else None)
    assert loss(y - model.predict(X), quantile, weights) == pytest.approx(optimum(X, y, quantile, weights), rel=1e-9)


def test_categories_with_rare_levels_in_several_passes(monkeypatch, tmp_path):
    monkeypatch.setattr(chunks, "_MOST_HELD_CELLS", 0)
    X, y = problem("heavy", 30_000, 0)
    frame = pd.DataFrame({"x": X[:, 0], "group": np.exp(X[:, 1] * 0.8).round().astype(str), "y": y})
    frame.mask(frame.index.to_series() == 7).to_parquet(tmp_path / "rows.parquet")
    fb.LinearRegression("absolute").fit(tmp_path / "rows.parquet", "y").save(tmp_path / "m.fbm")
    frame = frame.drop(7)
    dense = pd.get_dummies(frame[["x", "group"]], drop_first=True).to_numpy(float)
    found = loss(frame["y"] - fb.load(tmp_path / "m.fbm").predict(frame), 0.5)
    assert found == pytest.approx(optimum(dense, frame["y"].to_numpy(), 0.5, np.ones(len(frame))), rel=1e-9)


@pytest.mark.parametrize("quantile", [0.5, 0.8])
def test_standard_errors_agree_with_statsmodels(quantile):
    X, y = problem("normal", 2000, 0)
    peer = sm.QuantReg(y, sm.add_constant(X)).fit(quantile, vcov="iid", p_tol=1e-10, max_iter=10_000)
    assert fb.LinearRegression("absolute", quantile=quantile).fit(X, y).summary().stderr == pytest.approx(
        peer.bse, rel=1e-4
    )


def test_an_exact_line_and_an_outlier():
    x = np.arange(9.0)[:, None]
    for y in (2 * x[:, 0] + 1, np.r_[2 * x[:4, 0] + 1, 1e9, 2 * x[5:, 0] + 1]):
        model = fb.LinearRegression("absolute").fit(x, y)
        assert (model.intercept_, model.coef_[0]) == pytest.approx((1, 2), abs=1e-6)
    with pytest.raises(fb.InputError, match="all rows at once"):
        model.merge(model)


def test_a_fit_through_most_rows_claims_no_significance():
    x, noise = np.random.default_rng(0).normal(size=(2, 500))
    assert np.isnan(
        fb.LinearRegression("absolute").fit(x[:, None], np.maximum(0, x - 1 + noise)).summary().p_value
    ).all()


def test_of_several_optimal_fits_the_lowest_is_chosen():
    frame = pd.DataFrame({"group": list("aaaabbbbbb"), "y": [4, 1, 3, 2, 60, 10, 50, 20, 40, 30]})
    for seed in range(5):
        model = fb.LinearRegression("absolute").fit(frame.sample(frac=1, random_state=seed), "y")
        assert model.predict({"group": ["a", "b"]}) == pytest.approx([2, 30], abs=1e-9)


@pytest.mark.parametrize("quantile", [0.25, 0.5])
def test_the_lowest_is_also_chosen_among_many_rows(quantile):
    groups = np.random.default_rng(0).normal(size=(5, 4000))
    rows = {"group": np.repeat(list("abcde"), 4000), "y": groups.ravel()}
    model = fb.LinearRegression("absolute", quantile=quantile).fit(rows, "y")
    expected = np.quantile(groups, quantile, axis=1, method="inverted_cdf")
    assert model.predict({"group": list("abcde")}) == pytest.approx(expected, abs=1e-9)


def test_a_quantile_cannot_be_fitted_in_parts():
    model = fb.LinearRegression("absolute")
    assert not hasattr(model, "partial_fit")
    with pytest.raises(fb.InputError, match="cannot be fitted in parts"):
        model.accumulate({"x": [1, 2], "y": [1, 2]}, "y")

"""Robust and clustered standard errors."""

import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

import fastbayes as fb
from fastbayes.regression import robust
from tests.regression.routes import from_folder, in_pieces
from tests.regression.test_gaps import dense, with_gaps


def unequal(rows=400, seed=0, firms=50, shared=0.0):
    """The errors' spread grows with x, whose slope is 2 at the mean and the median."""
    generator = np.random.default_rng(seed)
    firm = generator.integers(firms, size=rows)
    x = generator.normal(size=rows) + shared * generator.normal(size=firms)[firm]
    errors = (0.5 + abs(x)) * generator.normal(size=rows) + 2 * shared * generator.normal(size=firms)[firm]
    return pd.DataFrame({"x": x, "firm": [f"firm {number}" for number in firm], "y": 1 + 2 * x + errors})


@pytest.mark.parametrize("is_clustered", [False, True])
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("missing", ["impute", "drop"])
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_they_equal_those_of_statsmodels(is_clustered, is_weighted, missing, fit_intercept):
    frame = with_gaps(500)
    generator = np.random.default_rng(1)
    weights = generator.uniform(0.5, 3, 500) if is_weighted else np.ones(500)
    firms = generator.integers(40, size=500)
    options = {"cluster": "firm"} if is_clustered else {"stderr": "robust", "ignore": ["firm"]}
    model = fb.LinearRegression(missing=missing, fit_intercept=fit_intercept, **options)
    summary = model.fit(frame.assign(firm=firms), "y", weights if is_weighted else None).summary()
    table = summary.table().to_pandas().set_index("term").dropna()

    used = frame.index if missing == "impute" else frame.dropna().index
    design = dense(frame.loc[used], weights[used]).assign(intercept=1.0)[table.index]
    kind = {"cov_type": "cluster", "cov_kwds": {"groups": firms[used]}} if is_clustered else {"cov_type": "HC3"}
    peer = sm.WLS(frame["y"][used], design, weights[used]).fit(use_t=True, **kind)
    assert_allclose(table["stderr"], peer.bse, rtol=1e-9)
    assert_allclose(table[["lower", "upper"]], peer.conf_int(), rtol=1e-7)
    assert_allclose(table["p_value"], peer.pvalues, rtol=1e-6, atol=1e-300)


def test_clusters_may_span_files_and_be_inputs(tmp_path):
    frame = unequal(shared=1)
    model = from_folder(in_pieces(frame, 70), tmp_path, cluster="firm", kinds={"firm": "categorical"})
    design = pd.get_dummies(frame[["x", "firm"]]).astype(float)
    peer = sm.OLS(frame["y"], design).fit(cov_type="cluster", cov_kwds={"groups": pd.factorize(frame["firm"])[0]})
    assert model.summary().stderr[1] == pytest.approx(peer.bse["x"], rel=1e-9)


def test_a_matrix_names_its_clusters_by_position():
    frame = unequal()
    X = np.column_stack([frame["x"], pd.factorize(frame["firm"])[0]])
    found = fb.LinearRegression(cluster=1).fit(X, frame["y"].to_numpy()).summary()
    assert_allclose(found.stderr, fb.LinearRegression(cluster="firm").fit(frame, "y").summary().stderr)


@pytest.mark.parametrize("quantile", [0.5, 0.8])
@pytest.mark.parametrize("is_clustered", [False, True])
def test_those_of_a_quantile_are_powells(quantile, is_clustered):
    frame = unequal()
    options = {"cluster": "firm"} if is_clustered else {"stderr": "robust", "ignore": ["firm"]}
    model = fb.LinearRegression("absolute", quantile=quantile, **options).fit(frame, "y")
    X = sm.add_constant(frame["x"]).to_numpy()
    residuals = (frame["y"] - model.predict(frame)).to_numpy()
    share = sm.regression.quantile_regression.hall_sheather(len(X), quantile)
    scale = min(residuals.std(), stats.iqr(residuals) / 1.34)
    width = scale * (stats.norm.ppf(quantile + share) - stats.norm.ppf(quantile - share))
    bread = np.linalg.inv(X.T * stats.norm.pdf(residuals, scale=width) @ X)
    meat = quantile * (1 - quantile) * X.T @ X
    if is_clustered:
        slopes = (quantile - (residuals < 0)) * (abs(residuals) > 1e-9)
        sums = pd.DataFrame(X * slopes[:, None]).groupby(frame["firm"]).sum().to_numpy()
        meat = sums.T @ sums * 50 / 49 * 399 / 398
    assert_allclose(model.summary().stderr, np.sqrt((bread @ meat @ bread).diagonal()), rtol=1e-8)


@pytest.mark.parametrize("loss", ["squared", "absolute"])
@pytest.mark.parametrize("is_clustered", [False, True])
def test_intervals_cover_where_classical_ones_do_not(loss, is_clustered):
    tables = [unequal(seed=seed, shared=float(is_clustered)) for seed in range(200)]

    def coverage(**options):
        summaries = [fb.LinearRegression(loss, **options).fit(table, "y").summary() for table in tables]
        return np.mean([summary.lower[1] < 2 < summary.upper[1] for summary in summaries])

    assert 0.91 <= coverage(ignore=["firm"], stderr="robust", cluster="firm" if is_clustered else None) <= 0.99
    assert coverage(ignore=["firm"]) < 0.88


def test_a_level_of_one_row_is_not_taken_to_be_certain():
    frame = unequal().assign(firm=["common"] * 399 + ["rare"])
    found = fb.LinearRegression(stderr="robust").fit(frame, "y").summary().stderr
    assert found[2] == pytest.approx(fb.LinearRegression().fit(frame, "y").summary().stderr[2], rel=0.02)
    assert found[1] == pytest.approx(sm.OLS(frame["y"][:-1], sm.add_constant(frame["x"][:-1])).fit().HC3_se["x"])


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_they_are_saved_without_the_clusters_names(loss, tmp_path):
    model = fb.LinearRegression(loss, cluster="firm").fit(unequal(), "y")
    model.save(tmp_path / "model.fbm")
    for copy in (fb.load(tmp_path / "model.fbm"), pickle.loads(pickle.dumps(model))):
        assert str(copy.summary()) == str(model.summary())
    assert b"firm 1" not in (tmp_path / "model.fbm").read_bytes() + pickle.dumps(model)


def test_bad_input_is_named(monkeypatch):
    frame = unequal()
    model = fb.LinearRegression(cluster="firm")
    with pytest.raises(fb.InputError, match=r"'firm' names the clusters, but has a gap in row 4"):
        model.fit(frame.assign(firm=frame["firm"].mask(frame.index == 3)), "y")
    with pytest.raises(fb.InputError, match="two clusters or more"):
        model.fit(frame.assign(firm=1), "y")
    with pytest.raises(fb.InputError, match="no column 'firm' for the cluster option"):
        model.fit(frame.drop(columns="firm"), "y")
    assert not hasattr(model, "partial_fit")
    with pytest.raises(fb.InputError, match="need every residual"):
        model.fit(frame, "y").merge(model)
    monkeypatch.setattr(robust, "_MOST_CELLS", 60)
    with pytest.raises(fb.TooLargeError, match="up to 20 clusters"):
        model.fit(frame, "y")


def test_commands(command):
    unequal().to_csv("rows.csv", index=False)
    command("fit rows.csv -t y --stderr robust -o m.fbm")
    assert "robust to unequal variances." in command("show m.fbm").stdout
    command("fit rows.csv -t y --cluster firm --loss absolute --holdout 0.1 -o m.fbm")
    assert "within 50 clusters" in command("show m.fbm").stdout


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_a_term_that_rests_on_one_cluster_has_no_error(loss):
    frame = unequal()
    frame.loc[7, "x"] = np.nan
    frame["treated"] = (frame["firm"] == "firm 3").astype(float)
    frame["shift"] = np.where(frame["firm"] == "firm 4", "night", np.resize(["day", "evening"], len(frame)))
    summary = fb.LinearRegression(loss, cluster="firm").fit(frame, "y").summary()
    without_error = {name for name, stderr in zip(summary.names, summary.stderr) if np.isnan(stderr)}
    assert without_error == {"x=(missing)", "treated", "shift=night"}
    assert "lies in one cluster" in repr(summary)


def test_levels_that_are_measured_against_one_cluster_have_no_error():
    frame = unequal()
    frame["shift"] = np.where(frame["firm"] == "firm 4", "dawn", np.resize(["day", "evening"], len(frame)))
    summary = fb.LinearRegression(cluster="firm").fit(frame, "y").summary()
    assert summary.references == ["shift=dawn"]
    assert [name for name, stderr in zip(summary.names, summary.stderr) if stderr > 0] == ["x"]


def test_a_quantile_through_every_row_has_no_robust_error():
    generator = np.random.default_rng(0)
    model = fb.LinearRegression("absolute", stderr="robust")
    summary = model.fit(generator.normal(size=(12, 11)), generator.normal(size=12)).summary()
    assert np.isnan(summary.stderr).all()
    assert "nan" not in repr(summary)


def test_the_summary_names_its_quantile_and_says_why_it_has_no_errors():
    text = repr(fb.LinearRegression("absolute", quantile=0.99).fit(unequal(60)[["x", "y"]], "y").summary())
    assert "quantile 0.99" in text
    assert "too few rows lie on one side" in text


def test_the_target_cannot_name_the_clusters():
    with pytest.raises(fb.InputError, match="is the target"):
        fb.LinearRegression(cluster="y").fit(unequal(), "y")

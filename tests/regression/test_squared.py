import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
import statsmodels.formula.api as smf
from scipy import linalg, stats
from sklearn.linear_model import Ridge

import fastbayes as fb
from fastbayes.regression.student import critical_value, two_sided_tail
from tests.public_data import public

NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley", *(f"Wampler{number}" for number in range(1, 6))]


def houses(rows=400, seed=0):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "area": generator.normal(100, 20, rows),
            "town": generator.choice(list("abcd"), rows),
            "age": generator.integers(80, size=rows),
            "roof": generator.choice(["flat", "tile"], rows),
        }
    )
    return frame.assign(
        price=3 * frame["area"] - frame["age"] + 20 * (frame["town"] == "c") + generator.normal(0, 9, rows)
    )


@pytest.mark.parametrize("pieces", [1, 3])
@pytest.mark.parametrize("name", NIST)
def test_nist_digits_match_householder_qr(name, pieces):
    facts = json.loads(public("tables/nist-certified.json").read_text())[name]
    frame, certified = pd.read_csv(public(f"tables/{facts['file']}")).astype(float), np.array(facts["coefficients"])
    design = np.column_stack([np.ones(len(frame)) * frame.eval(term.replace("^", "**")) for term in facts["terms"]])
    found, first = [], int(facts["intercept"])
    for seed in range(31):
        order, model = (
            np.random.default_rng(seed).permutation(len(frame)),
            fb.LinearRegression(fit_intercept=bool(first)),
        )
        for rows in np.array_split(order, pieces):
            model.partial_fit(design[rows, first:], frame["y"].to_numpy()[rows])
        q, r = np.linalg.qr(design[order])
        both = [model.summary().coefficient, linalg.solve_triangular(r, q.T @ frame["y"].to_numpy()[order])]
        found.append(-np.log10(np.maximum(abs(both / certified - 1).max(axis=1), 1e-15)))
    ours, lapack = np.median(found, axis=0)
    assert ours >= lapack - 0.5
    assert model.summary().stderr == pytest.approx(facts["standard_errors"], rel=1e-6, abs=1e-8)
    assert model.summary().r_squared == pytest.approx(facts["r_squared"], rel=1e-7)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("weighted", [True, False])
def test_summary_and_intervals_agree_with_statsmodels(weighted, intercept):
    frame, weights = houses(), np.random.default_rng(1).uniform(0.5, 3, 400) if weighted else np.ones(400)
    peer = smf.wls(f"price ~ {int(intercept)} + area + town + age + roof", frame, weights=weights).fit()
    model = fb.LinearRegression(fit_intercept=intercept).fit(frame, "price", weights if weighted else None)
    summary, theirs = model.summary(0.9), peer.summary2(alpha=0.1).tables[1]
    theirs.index = [name.replace("[T.", "=").replace("[", "=").rstrip("]").lower() for name in theirs.index]
    np.testing.assert_allclose(
        summary.table().to_pandas().set_index("term"), theirs.loc[summary.names], rtol=1e-8, atol=1e-300
    )
    if intercept:
        assert (summary.r_squared, summary.adjusted_r_squared) == pytest.approx((peer.rsquared, peer.rsquared_adj))
    new = houses(20, 1)
    of_average_weight = peer.get_prediction(new, weights=weights.mean())
    np.testing.assert_allclose(model.predict_interval(new), of_average_weight.conf_int(obs=True))


@pytest.mark.parametrize("weight", [1 / 400, 1000])
def test_intervals_do_not_depend_on_the_unit_of_the_weights(weight):
    frame = houses()
    weighted = fb.LinearRegression().fit(frame, "price", np.full(400, weight))
    plain = fb.LinearRegression().fit(frame, "price")
    np.testing.assert_allclose(weighted.predict_interval(frame), plain.predict_interval(frame))


def test_ridge_agrees_with_scikit_learn():
    frame = houses()
    dense = pd.get_dummies(frame.drop(columns="price"), prefix_sep="=")
    peer, model = Ridge(30).fit(dense, frame["price"]), fb.LinearRegression(ridge=30).fit(frame, "price")
    assert dict(zip(model.coef_names_, model.coef_)) == pytest.approx(dict(zip(dense, peer.coef_)))
    assert model.intercept_ == pytest.approx(peer.intercept_)


def test_redundant_columns_are_named_and_change_nothing():
    frame = houses()
    extra = {
        "feet": frame["area"] * 10.76 + 1,
        "one": 7.0,
        "city": frame["town"] == "b",
        "id": [f"h{at}" for at in range(400)],
    }
    model, plain = fb.LinearRegression().fit(frame.assign(**extra), "price"), fb.LinearRegression().fit(frame, "price")
    assert model.left_out_ == {"id": "identifier", "feet": "collinear", "one": "constant", "city=True": "collinear"}
    assert model.predict(frame.assign(**extra)) == pytest.approx(plain.predict(frame))
    assert "feet (collinear)" in str(model.summary())
    wide = np.random.default_rng(0).normal(size=(5, 40))
    assert fb.LinearRegression().fit(wide, wide[:, 30]).predict(wide) == pytest.approx(wide[:, 30])


@pytest.mark.parametrize("seed", range(5))
def test_rounding_beside_long_numbers_does_not_pass_for_a_level(seed):
    generator = np.random.default_rng(seed)
    frame = pd.DataFrame({name: generator.integers(18, size=40).astype(str) for name in "abc"})
    frame["isbn"] = 9.78e12 + generator.normal(0, 1e7, 40)
    assert fb.LinearRegression().fit(frame, generator.normal(size=40)).summary().degrees_of_freedom == 0


def test_pieces_halves_and_files_give_one_model(tmp_path):
    frame = houses().sort_values("town")
    whole, first, second = (fb.LinearRegression().fit(own, "price") for own in (frame, frame[:90], frame[90:]))
    first.save(tmp_path / "m.fbm")
    for model in (
        second.merge(first),
        fb.load(tmp_path / "m.fbm").partial_fit(frame[90:], "price"),
        pickle.loads(pickle.dumps(whole)),
    ):
        np.testing.assert_allclose(model.summary().stderr, whole.summary().stderr)
        np.testing.assert_allclose(model.coef_, whole.coef_)


def test_dropped_rows_and_unseen_categories_are_counted(tmp_path):
    frame = houses()
    frame.loc[0, ["area", "town"]], frame.loc[1, "town"], frame.loc[2, "price"] = [np.nan, "z"], None, np.nan
    model = fb.LinearRegression(missing="drop").fit(frame, "price")
    assert model.training_ == (397, 3, {"area": 1, "town": 1, "price": 1})
    assert model.coef_ == pytest.approx(fb.LinearRegression().fit(frame[3:], "price").coef_)
    report = fb.score_file(model, frame, tmp_path / "out.parquet", interval=0.9)
    assert (report.impossible, report.unseen, pq.read_table(tmp_path / "out.parquet")["upper"].null_count) == (
        2,
        {"town": 1},
        2,
    )
    result, errors = fb.evaluate(model, frame), frame["price"][3:] - model.predict(frame[3:])
    assert (result.rmse, result.mae, result.r_squared) == pytest.approx(
        ((errors**2).mean() ** 0.5, errors.abs().mean(), model.summary().r_squared)
    )


def test_bad_input_is_named():
    with pytest.raises(fb.InputError, match="inf in column 'x', row 2"):
        fb.LinearRegression().fit({"x": [1, np.inf], "y": [1, 2]}, "y")
    with pytest.raises(fb.InputError, match="Column 'z' has 2 gaps"):
        fb.LinearRegression(missing="drop").fit({"x": [1, 2, None], "z": [None, None, 1], "y": [1, 2, 3]}, "y")
    with pytest.raises(fb.InputError, match=r"no rows with a target.*Column 'y' has 2 gaps"):
        fb.LinearRegression().fit({"x": [1, 2], "y": [np.nan, np.nan]}, "y")
    for name, value in {"ridge": "best", "missing": "mean", "stderr": "hc9", "cluster": ["x", "z"]}.items():
        with pytest.raises(fb.InputError, match=f"{name} must be"):
            fb.LinearRegression(**{name: value}).fit({"x": [1, 2], "y": [1, 2]}, "y")
    with pytest.raises(fb.TooLargeError, match="column 'x'"):
        fb.LinearRegression(kinds={"x": "categorical"}).fit({"x": range(6000), "y": range(6000)}, "y")


@pytest.mark.parametrize("freedom", [1, 2.5, 30, 10**6, 10**9])
def test_students_distribution(freedom):
    for t in (1e-3, 1, 2, 8):
        assert two_sided_tail(t, freedom) == pytest.approx(2 * stats.t.sf(t, freedom), rel=1e-5)
    assert critical_value(0.95, freedom) == pytest.approx(stats.t.isf(0.025, freedom))


def test_commands(command):
    houses().to_csv("houses.csv", index=False)
    assert "RMSE" in command("fit houses.csv -t price --model regression --holdout 0.2 -o m.fbm").stdout
    assert "Measured against: town=a, roof=flat" in command("show m.fbm --plot fit.svg --data houses.csv").stdout
    assert "Residuals" in Path("fit.svg").read_text()
    assert command("score m.fbm houses.csv --interval 0.9").stdout.startswith('"prediction","lower","upper"')
    command("fit houses.csv -t price --model regression --loss absolute --quantile 0.9 --no-intercept -o q.fbm")
    assert "quantile 0.9" in command("show q.fbm --plot terms.svg").stdout
    assert json.loads(command("evaluate q.fbm houses.csv --json").stdout)["r_squared"] > 0.9


@pytest.mark.parametrize("closeness", [1, 1e-1, 1e-3, 1e-6])
@pytest.mark.parametrize("late", [False, True])
def test_large_batches_keep_their_digits_however_they_are_conditioned(closeness, late):
    generator = np.random.default_rng(0)
    X, weights = generator.normal(size=(20_000, 5)), generator.uniform(0.5, 2, 20_000)
    X[300 * late :] = (X[:, :1] + closeness * X)[300 * late :] * (1e4 if late else 1) + 50
    y, roots = X @ [1, 2, 3, 4, 5] + generator.normal(size=20_000) * X.std(), np.sqrt(weights)
    expected = linalg.lstsq(np.column_stack([roots, X * roots[:, None]]), y * roots, lapack_driver="gelsy")[0]
    X, y, weights = np.vstack([X, [np.nan] * 5]), np.r_[y, 0], np.r_[weights, 1]
    found = fb.LinearRegression(missing="drop").fit(X, y, weights).summary().coefficient
    assert abs(found - expected).max() < 1e-11 / closeness * abs(expected).max()


def test_a_target_taken_from_the_frame_is_not_learned_from():
    frame = houses()
    assert "price" not in fb.LinearRegression().fit(frame, frame["price"]).coef_names_


@pytest.mark.parametrize("closeness", [1, 1e-6])
def test_many_columns_agree_with_lapack_however_alike(closeness):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(4200, 301)) + 50
    X[:, 200] = X[:, 3] + closeness * X[:, 200]
    y = X.sum(axis=1) + generator.normal(size=len(X))
    expected = np.linalg.lstsq(X - X.mean(axis=0), y - y.mean())[0]
    assert fb.LinearRegression().fit(X, y).coef_ == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("rows", [2, 3, 5])
def test_a_piece_with_far_fewer_rows_than_columns(rows):
    X = np.random.default_rng(0).normal(3, 1, (400, 100))
    y = X.sum(axis=1)
    model = fb.LinearRegression().partial_fit(X[:rows], y[:rows]).partial_fit(X[rows:], y[rows:])
    assert model.coef_ == pytest.approx(np.ones(100))


def test_intervals_report_an_unseen_level_as_predictions_do():
    model = fb.LinearRegression(missing="drop").fit(houses(), "price")
    rows = houses(3).assign(town=["a", "z", None])
    with pytest.warns(fb.FastBayesWarning, match="got no prediction: 1 in 'town', such as 'z'") as caught:
        bounds = model.predict_interval(rows)
    assert caught[0].filename == __file__
    assert np.isnan(bounds).tolist() == [[False, False], [True, True], [True, True]]
    with pytest.raises(fb.InputError, match=r"'z' in column 'town', row 2"):
        model.set_params(unseen="error").predict_interval(rows)

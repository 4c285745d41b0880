"""The residuals keep their digits, however much the levels explain."""

import numpy as np
import pandas as pd
import pytest

import fastbayes as fb
from tests.regression.routes import ROUTES, in_pieces


def with_effects(kind, size=1e6, rows=600):
    """The table, and its residual deviation. That is found without the effects, which change no residual."""
    generator = np.random.default_rng(0)
    c = generator.integers(2, size=rows)
    d = generator.integers(6, size=rows)
    if kind == "nested":
        d = d + 6 * c
    frame = pd.DataFrame({"x": generator.normal(size=rows), "c": np.array(["a", "b"])[c], "d": d.astype(str)})
    small = frame["x"] + generator.normal(0, 0.01, rows)
    design = pd.get_dummies(frame).to_numpy(float)
    beta, _, rank, _ = np.linalg.lstsq(design, small)
    deviation = np.linalg.norm(small - design @ beta) / np.sqrt(rows - rank)
    large = {"one": c, "two": c - np.sin(d), "nested": c + np.sin(d), "with a number": c + frame["x"]}[kind]
    return frame.assign(y=small + size * large), deviation


KINDS = ["one", "two", "nested", "with a number"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("size", [1, 1e3, 1e6, 1e8])
@pytest.mark.parametrize("rows", [600, 9000])
def test_the_residual_deviation_is_that_of_the_noise(kind, size, rows):
    frame, deviation = with_effects(kind, size, rows)
    for fit_intercept in (True, False):
        model = fb.LinearRegression(fit_intercept=fit_intercept).fit(frame, "y")
        assert model.summary().residual_sd == pytest.approx(deviation, rel=1e-5)
        assert abs(model.predict(frame) - frame["y"]).max() < 0.05


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(("order", "rows"), [("x", 3), ("x", 25), ("x", 200), ("c", 100), (["c", "d"], 20)])
def test_so_it_is_in_pieces(kind, route, order, rows, tmp_path):
    frame, deviation = with_effects(kind, rows=300)
    route(in_pieces(frame.sort_values(order), rows), tmp_path).save(tmp_path / "model.fbm")
    assert fb.load(tmp_path / "model.fbm").summary().residual_sd == pytest.approx(deviation, rel=1e-3)


def test_an_identifier_takes_no_part():
    frame, deviation = with_effects("two")
    model = fb.LinearRegression().fit(frame.assign(who=[f"person {row}" for row in frame.index]), "y")
    assert model.summary().residual_sd == pytest.approx(deviation, rel=1e-5)

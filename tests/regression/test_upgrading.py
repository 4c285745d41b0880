import numpy as np
import pandas as pd
import pytest

import fastbayes as fb
from tests.base.kinds import ROWS, SAVED


def test_a_model_of_format_1_goes_on_learning(tmp_path):
    earlier = pd.DataFrame(ROWS)
    generator = np.random.default_rng(0)
    later = earlier.assign(x=generator.normal(size=30), t=generator.choice(["bus", "van"], 30))
    fb.load(SAVED / "LinearRegression-1.fbm").partial_fit(later, "x").save(tmp_path / "model.fbm")

    both = pd.concat([earlier, later])
    design = pd.get_dummies(both.drop(columns="x")).to_numpy(float)
    model = fb.load(tmp_path / "model.fbm")
    assert model.predict(both) == pytest.approx(design @ np.linalg.lstsq(design, both["x"])[0])
    assert model.training_ == (60, 0, {})


@pytest.mark.parametrize("name", ["LinearRegression-1.fbm", "LinearRegression-quantile-1.fbm"])
def test_a_model_of_format_1_still_gives_no_prediction_for_a_gap(name, tmp_path):
    fb.load(SAVED / name).save(tmp_path / name)
    rows = {"a": [1, None, 1, 1], "b": [1, 1, 1, 1], "t": ["bus", "bus", None, "tram"]}
    for model in (fb.load(SAVED / name), fb.load(tmp_path / name)):
        assert np.isnan(model.set_params(unseen="ignore").predict(rows)).tolist() == [False, True, True, True]


def test_a_column_that_it_used_does_not_become_an_identifier():
    model = fb.load(SAVED / "LinearRegression-mostly-unique-1.fbm")
    model.partial_fit({"a": [1], "b": [1], "t": ["tram 99"], "x": [7.0]}, "x")
    assert model.predict({"a": 1, "b": 1, "t": "tram 99"}) == pytest.approx([7])

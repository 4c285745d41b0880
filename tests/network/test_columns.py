import pytest

import fastbayes as fb


@pytest.fixture
def network():
    tables = {"lung": [0.9, 0.1], "xray": [[0.95, 0.05], [0.1, 0.9]], "short breath": [[0.7, 0.3], [0.2, 0.8]]}
    return fb.Network(dict.fromkeys(tables, ("no", "yes")), {"xray": "lung", "short breath": "lung"}, tables)


JOBS = {
    "posteriors": lambda network, rows: network.posteriors(rows, "lung"),
    "log-likelihood": lambda network, rows: network.log_likelihood(rows),
    "impute": lambda network, rows: network.impute(rows),
    "classifier": lambda network, rows: network.classifier("lung").predict(rows),
    "learning": lambda network, rows: fb.learn_parameters(network, rows),
    "update": lambda network, rows: network.update(rows, worth=10),
}


@pytest.mark.parametrize("job", JOBS)
@pytest.mark.parametrize(
    ("columns", "meant"),
    [
        (["x_ray", "short breath"], "xray"),
        (["X-Ray", "short breath"], "xray"),
        (["xray", "short.breath"], "short breath"),
        (["ShortBreath"], "short breath"),
    ],
)
def test_a_misnamed_column_is_refused(network, job, columns, meant):
    with pytest.raises(fb.InputError, match=f"nearly like '{meant}'"):
        JOBS[job](network, {name: ["yes"] for name in columns})


def test_a_lookalike_is_ignored_where_its_variable_is_not_wanted(network):
    """Beside the variable's own column, or for a classifier's target."""
    expected = 0.1 * 0.9 / (0.1 * 0.9 + 0.9 * 0.05)
    assert network.posteriors({"xray": ["yes"], "x_ray": ["no"]})["lung"][0, 1] == pytest.approx(expected)
    assert network.classifier("lung").predict_proba({"xray": ["yes"], "lung_": ["no"]})[0, 1] == pytest.approx(expected)


def test_reports_list_the_variables_without_a_column(network, tmp_path):
    rows = {"xray": ["yes"], "age": [50]}
    assert network.posteriors(rows, "lung").absent == ["lung", "short breath"]
    assert network.posteriors(rows, "lung", "likelihood_weighting").absent == ["lung", "short breath"]
    model = network.classifier("lung")
    assert fb.score_file(model, rows, tmp_path / "scores.csv").absent == ["short breath"]
    assert fb.evaluate(model, rows | {"lung": ["yes"]}).scoring.absent == ["short breath"]

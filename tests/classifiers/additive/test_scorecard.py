import ast
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import fastbayes as fb
from tests.classifiers.additive.loans import fitted, new_loans

KNOWN = {"home": {"own", "rent", "with 'family', free"}, "shop": {f"s{number}" for number in range(30)}}


def times_met(test, column, cell, lower, upper):
    """Read as a person would read the card."""
    if test.startswith("each "):
        return cell.split().count(ast.literal_eval(test.split()[1]))
    if test == f"{column} is missing" or pd.isna(cell):
        return test == f"{column} is missing" and pd.isna(cell)
    if test == f"{column} is unseen":
        return cell not in KNOWN[column]
    if lower is not None:
        return lower < (cell.timestamp() if column == "opened" else cell) <= upper
    listed = re.fullmatch(rf"{column} (?:= (.*)|in \((.*)\))", test)
    return cell in ast.literal_eval(f"[{listed[1] or listed[2]}]")


def score_of(card, row):
    score = card[0]["points"]
    for line in card[1:]:
        times = 1
        tests = {test.split()[0]: test for test in line["condition"].split(" and ")}.values()  # one for each column
        for test, column, suffix in zip(tests, line["term"].split(" × "), ["", "_2", "_3"]):
            times = times and times_met(test, column, row[column], line[f"lower{suffix}"], line[f"upper{suffix}"])
        score += times * line["points"]
    return score


@pytest.mark.parametrize(
    ("classes", "options", "good", "bad"),
    [
        (2, {}, 0, 1),
        (2, {"label": 1, "base_points": -3, "base_odds": 0.5, "points_to_double": 7}, 1, 0),
        (2, {"against": 0}, 1, 0),
        (3, {"label": 2, "against": 1}, 2, 1),
    ],
)
def test_a_rows_points_add_up_to_its_score(classes, options, good, bad):
    model = fitted(classes)
    rows = new_loans()
    rows.loc[1, "age"] = model.terms_["age"].axes[0].cuts[20]
    card = model.scorecard(**options).to_pylist()
    probabilities = model.predict_proba(rows)
    doublings = np.log2(probabilities[:, good] / probabilities[:, bad] / options.get("base_odds", 50))
    expected = options.get("base_points", 600) + options.get("points_to_double", 20) * doublings
    assert_allclose([score_of(card, row) for row in rows.to_dict("records")], expected, rtol=1e-10)


def test_conditions_read_plainly_and_share_the_rows_out():
    rows = {"age": [20, 35, 50, None] * 10, "bad": [1, 0, 0, 1] * 10}
    card = fb.AdditiveClassifier(kinds={"age": [30, 40]}).fit(rows, "bad").scorecard().to_pydict()
    assert card["condition"] == ["every row", "age <= 30", "age > 30 and age <= 40", "age > 40", "age is missing"]
    assert card["lower"] == [None, -np.inf, 30, 40, None]
    assert card["upper"] == [None, 30, 40, np.inf, None]
    assert card["share"] == [1, 0.25, 0.25, 0.25, 0.25]


@pytest.mark.parametrize(
    ("classes", "options", "message"),
    [
        (3, {"label": 1}, "name both"),
        (2, {"label": 1, "against": 1}, "must be two classes"),
        (2, {"label": "good"}, "no class 'good'"),
        (2, {"base_odds": 0}, "base_odds must be a finite number above 0"),
        (2, {"points_to_double": "20"}, "points_to_double must be"),
        (2, {"base_points": np.nan}, "base_points must be a finite number, not nan"),
    ],
)
def test_bad_options_are_refused(classes, options, message):
    with pytest.raises(fb.InputError, match=message):
        fitted(classes).scorecard(**options)

import numpy as np
import pytest
from pytest import approx

import fastbayes as fb
from tests.worked import LOANS, WEATHER

G, Y = [0.0, 2.0, 4.0, 6.0], [0, 0, 1, 1]
AT_2_5 = 1 / (1 + np.exp(-2))


def gaussian(columns, y=Y, **options):
    return fb.NaiveBayes("gaussian", **options).fit(columns, y)


@pytest.mark.parametrize(("alpha", "expected"), [(0, 0.795417), (1, 0.720067)])
def test_weather(alpha, expected):
    model = fb.NaiveBayes(alpha=alpha).fit(WEATHER, "Play")
    day = {"Outlook": "sunny", "Temperature": "cool", "Humidity": "high", "Windy": "true"}
    assert model.predict_proba(day)[0, 0] == approx(expected, abs=1e-6)
    assert model.predict(day).tolist() == ["no"]


def test_loans():
    applicant = {"Home": "no", "Marital": "married", "Income": 120}
    model = gaussian(LOANS, "Default", alpha=0, ddof=1)
    assert model.attributes_["Home"].probabilities[0, 1] == approx(3 / 7)
    assert model.attributes_["Marital"].probabilities[1].tolist() == approx([1 / 3, 0, 2 / 3])
    assert model.attributes_["Income"].mean.tolist() == approx([110, 90])
    assert model.attributes_["Income"].variance.tolist() == approx([2975, 25])
    assert model.predict_proba(applicant).tolist() == [[1, 0]]
    odds = np.exp(np.diff(model.predict_log_proba(applicant | {"Home": None, "Marital": None})))
    assert odds.item() == approx(0.3 * 1.215177e-9 / (0.7 * 0.00719230), rel=1e-6)
    assert gaussian(LOANS, "Default").predict_proba(applicant)[0, 1] == approx(4.87725e-12, rel=1e-5)


def test_fake_accounts():
    def column(values, real, fake):
        return np.concatenate([np.repeat(values, np.multiply(real, 890)), np.repeat(values, np.multiply(fake, 110))])

    accounts = {
        "posts": column([0.05, 0.2, 0.3], [3, 5, 2], [8, 1, 1]),  # a value on a cut is in the lower bin
        "friends": column([0.1, 0.8, 0.9], [1, 7, 2], [7, 2, 1]),
        "portrait": column([True, False], [8, 2], [1, 9]),
    }
    model = fb.NaiveBayes(alpha=0, kinds={"posts": [0.05, 0.2], "friends": [0.1, 0.8]})
    model.fit(accounts, ["real"] * 8900 + ["fake"] * 1100)
    assert model.predict_proba({"posts": 0.1, "friends": 0.2, "portrait": False})[0, 1] == approx(0.969197, abs=1e-6)


def test_m_estimate():
    shares = {"single": 0.2, "married": 0.5, "divorced": 0.2, "widowed": 0.1}
    model = gaussian(LOANS, "Default", m=3, value_priors={"Marital": shares})
    assert model.attributes_["Home"].probabilities[1].tolist() == approx([4.5 / 6, 1.5 / 6])
    assert model.attributes_["Marital"].values == ["divorced", "married", "single", "widowed"]
    assert model.attributes_["Marital"].probabilities[1].tolist() == approx([1.6 / 6, 1.5 / 6, 2.6 / 6, 0.3 / 6])


def test_an_unseen_category_is_left_out_with_a_warning():
    model = fb.NaiveBayes().fit([list(row) for row in ("aa", "ab", "ba", "bb", "bb")], [0, 0, 0, 1, 1])
    with pytest.warns(fb.FastBayesWarning, match="1 in 'x0', such as 'c'"):
        assert model.predict_proba([["c", "b"]])[0].tolist() == approx([4 / 9, 5 / 9])


@pytest.mark.parametrize("gap", [None, np.nan])
def test_a_missing_cell_is_left_out(gap):
    model = gaussian({"x": G, "z": [10, 14, 11, 15]})
    assert model.predict_proba({"x": [2.5, gap], "z": [gap, gap]})[:, 0].tolist() == approx([AT_2_5, 0.5])


def test_mixed_types():
    assert gaussian({"x": G, "z": list("uuuv")}).predict_proba({"x": 2.5, "z": "v"})[0, 0] == approx(0.786986, abs=1e-6)


@pytest.mark.parametrize("continuous", ["gaussian", "bins", "quantile", "uniform"])
@pytest.mark.parametrize("constant", [7, 0.1])
def test_a_constant_column_gives_the_prior(continuous, constant):
    model = fb.NaiveBayes(continuous).fit({"x": [constant] * 4}, [0, 0, 0, 1])
    assert model.predict_proba({"x": [constant, 9]}) == approx(np.array([[0.75, 0.25]] * 2))


def test_one_columns_units_do_not_affect_another():
    assert gaussian({"x": G, "z": [-1e6, 1e6] * 2}).predict_proba({"x": 2.5, "z": 0})[0, 0] == approx(AT_2_5)


@pytest.mark.parametrize("size", [1, 2, 4])
def test_batch_boundaries_do_not_matter(size):
    model, x = fb.NaiveBayes("gaussian"), [0, 2, -1e5, 1e5]
    for start in range(0, 4, size):
        model.partial_fit({"x": x[start : start + size]}, Y[start : start + size])
    assert model.predict_proba({"x": 8})[0, 0] == approx(2.28973e-6, rel=1e-5)


def test_single_precision_is_summed_in_double():
    X = np.tile((np.array([G, G], np.float32) + 1000).T, (250_000, 1))
    model = gaussian(X, np.tile(Y, 250_000))
    assert model.predict_proba(np.array([[1002.5, 1003]], np.float32))[0, 0] == approx(AT_2_5, abs=1e-12)


def test_a_class_without_spread_or_values_borrows_the_overall_variance():
    amounts = [0.0] * 80 + list(range(1, 11)) + [0.0] * 10 + [None]
    model = gaussian({"amount": amounts}, ["common"] * 90 + ["rare"] * 10 + ["silent"])
    assert model.attributes_["amount"].variance[1:].tolist() == approx([np.var(amounts[:-1])] * 2)
    assert model.predict({"amount": 0}).tolist() == ["common"]


@pytest.mark.parametrize("priors", [[0.7, 0.2, 0.1], {"c": 0.1, "a": 0.7, "B": 0.2}])
def test_given_priors(priors):
    model = fb.NaiveBayes(priors=priors).fit({"x": ["u"] * 3}, list("abc"))
    assert model.predict_proba({"x": "u"})[0].tolist() == approx([0.7, 0.2, 0.1])


@pytest.mark.parametrize("priors", [[0.7, 0.7], [1.5, -0.5], [0.7, 0.2, 0.1], {0: 1.0}, {0: 0.5, 7: 0.5}, "flat"])
def test_bad_priors_are_refused(priors):
    with pytest.raises(fb.InputError, match="priors"):
        gaussian({"x": G}, priors=priors)


def test_thousands_of_columns_do_not_underflow():
    X = np.tile(np.array(G)[:, None], 2001)
    row = np.array([[2.5, 3.5] * 1000 + [2.5]])
    assert gaussian(X).predict_proba(row)[0, 0] == approx(AT_2_5, abs=1e-9)


def test_an_impossible_row():
    model = fb.NaiveBayes(alpha=0).fit({"a": ["u", "v"], "b": ["u", "v"]}, [0, 1])
    rows = {"a": ["u", "u"], "b": ["u", "v"]}
    np.testing.assert_array_equal(model.predict_proba(rows), [[1, 0], [np.nan, np.nan]])
    assert fb.score_batches(model, rows).read_all()["prediction"].to_pylist() == [0, None]
    with pytest.raises(fb.ImpossibleEvidenceError, match="row 2 "):
        model.predict(rows)

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB

import fastbayes as fb

TEXTS = {
    "text": ["Win a FREE prize, free!", "see you at 8", None, "Größe? see... you", "free tickets"],
    "y": [1, 0, 0, 0, 1],
}


@pytest.mark.parametrize("shape", [np.sinh, np.exp, lambda x: 1e9 + x * 1e3])
def test_kernel_densities_agree_with_the_sum_over_all_rows(shape):
    generator = np.random.default_rng(0)
    y = generator.integers(2, size=900)
    x = shape(generator.normal(size=900) + y * generator.choice([-1.5, 1.5], 900))
    joint = []
    for own in (x[y == 0], x[y == 1]):
        bandwidth = (
            0.9
            * min(own.std(), np.ptp(np.quantile(own, [0.25, 0.75], method="inverted_cdf")) / 1.34)
            * len(own) ** -0.2
        )
        joint.append(stats.norm.pdf(x[:, None], own, bandwidth).sum(axis=1))
    model = fb.NaiveBayes("kde", alpha=0).fit(x[:, None], y)
    assert np.quantile(abs(model.predict_proba(x[:, None])[:, 0] - joint[0] / sum(joint)), 0.99) < 0.02
    merged = fb.NaiveBayes("kde", alpha=0).fit(x[:400, None], y[:400]).partial_fit(x[400:, None], y[400:])
    np.testing.assert_allclose(merged.predict_proba(x[:, None]), model.predict_proba(x[:, None]))
    assert np.isfinite(model.predict_proba([[-1e300], [1e300], [np.nan]])).all()


def test_text_is_a_multinomial_over_its_words(tmp_path):
    model, new = fb.NaiveBayes(kinds={"text": "text"}).fit(TEXTS, "y"), ["free free you", "unknown", "", "GRÖßE 8"]
    words = CountVectorizer(token_pattern=r"\w+")
    expected = (
        MultinomialNB()
        .fit(words.fit_transform([text or "" for text in TEXTS["text"]]), TEXTS["y"])
        .predict_proba(words.transform(new))
    )
    frame = pd.DataFrame(TEXTS)
    fb.NaiveBayes(kinds={"text": "text"}).fit(frame[:1], "y").save(tmp_path / "m.fbm")
    for own in (model, fb.load(tmp_path / "m.fbm").partial_fit(frame[1:], "y")):
        np.testing.assert_allclose(own.predict_proba({"text": new}), expected)


def test_a_gap_as_a_value_is_one_more_category():
    gappy, y = ["a", None, None, "b", "a", None, "b"], [0, 1, 1, 0, 1, 0, 0]
    filled = {"c": [value or "gap" for value in gappy]}
    expected = fb.NaiveBayes().fit(filled, y).predict_proba(filled)
    np.testing.assert_allclose(
        fb.NaiveBayes(informative_gaps=["c"]).fit({"c": gappy}, y).predict_proba({"c": gappy}), expected
    )


@pytest.mark.parametrize("kind", ["gaussian", "kde", "bins"])
def test_a_gap_among_numbers(kind):
    model = fb.NaiveBayes(kind, informative_gaps=True).fit({"x": [1, 2, 3, 4, 1, None, None, 4]}, [0] * 4 + [1] * 4)
    assert model.predict_proba({"x": [None]})[0] == pytest.approx([1 / 4, 3 / 4])

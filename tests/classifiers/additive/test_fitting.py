"""Fits are judged against the probabilities that made the rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

import fastbayes as fb
from fastbayes.classifiers.additive.sampling import sampling_rates
from tests.public_data import public


def logistic(logits):
    return 1 / (1 + np.exp(-logits))


def draw(concept, rows, columns=5, seed=0):
    """Normal columns, classes, and the true probability of the second class."""
    generator = np.random.default_rng(seed)
    X = generator.normal(size=(rows, columns))
    truth = logistic(concept(*X.T))
    return X, (generator.random(rows) < truth).astype(int), truth


def excess_loss(probabilities, truth):
    """The mean divergence from the truth, in nats."""
    both = np.column_stack([1 - truth, truth]).clip(1e-12)
    return (both * np.log(both / probabilities)).sum(axis=1).mean()


def excess_of(model, concept, columns=5):
    X, _, truth = draw(concept, 20_000, columns, seed=99)
    return excess_loss(model.predict_proba(X), truth)


def interactions_of(model):
    return {term.columns for term in model.terms_.values() if len(term.columns) > 1}


def linear(a, b, *_):
    return 1.5 * a - b


def curved(a, b, c, *_):
    return 2 * np.sin(2 * a) + b**2 - 1 + 1.5 * (c > 0.5)


def product(a, b, c, *_):
    return 1.5 * a * b + c


def test_a_line_costs_little_more_than_logistic_regression():
    X, y, _ = draw(linear, 2000)
    model = fb.AdditiveClassifier().fit(X, y)
    assert excess_of(model, linear) < excess_of(LogisticRegression().fit(X, y), linear) + 0.007
    assert interactions_of(model) == set()


@pytest.mark.parametrize(("concept", "pairs"), [(curved, set()), (product, {("x0", "x1")})])
def test_curves_and_products_are_learned(concept, pairs):
    model = fb.AdditiveClassifier().fit(*draw(concept, 10_000)[:2])
    assert excess_of(model, concept) < 0.012
    assert interactions_of(model) == pairs


def test_copies_of_a_column_are_not_counted_twice():
    X, y, truth = draw(linear, 5000)
    copies = X[:, [0, 0, 0, 0, 0, 1]]
    assert excess_loss(fb.AdditiveClassifier().fit(copies, y).predict_proba(copies), truth) < 0.004
    assert excess_loss(fb.NaiveBayes().fit(copies, y).predict_proba(copies), truth) > 0.1


@pytest.mark.parametrize(("columns", "rows"), [(5, 1000), (60, 3000), (150, 6000)])
def test_a_pair_without_any_effect_alone_is_found(columns, rows):
    def exclusive_or(*x):
        return 3 * np.sign(x[-1] * x[-3])

    model = fb.AdditiveClassifier().fit(*draw(exclusive_or, rows, columns)[:2])
    assert (f"x{columns - 3}", f"x{columns - 1}") in interactions_of(model)
    assert excess_of(model, exclusive_or, columns) < 0.12


def test_the_parity_of_three_is_found():
    X = np.random.default_rng(0).integers(2, size=(600, 8))
    y = X[:, [1, 4, 6]].sum(axis=1) % 2
    model = fb.AdditiveClassifier().fit(X, y)
    assert (interactions_of(model), model.score(X, y)) == ({("x1", "x4", "x6")}, 1)


def test_interactions_may_be_listed_or_left_out():
    X, y, _ = draw(product, 3000)
    assert interactions_of(fb.AdditiveClassifier([("x1", 0), ("x2", "x3", "x4")]).fit(X, y)) == {
        ("x0", "x1"),
        ("x2", "x3", "x4"),
    }
    for none in ("none", None, []):
        assert interactions_of(fb.AdditiveClassifier(none).fit(X, y)) == set()


def test_many_classes_with_categories_and_informative_gaps():
    def table(rows, seed):
        generator = np.random.default_rng(seed)
        shop = generator.integers(60, size=rows)
        size = generator.normal(size=rows)
        is_missing = generator.random(rows) < 0.2
        logits = np.column_stack([np.sin(shop), np.where(is_missing, 2, size), np.zeros(rows), (shop < 20) - 1.0])
        truth = np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)
        labels = (generator.random(rows)[:, None] > truth.cumsum(axis=1)).sum(axis=1)
        return {"shop": shop.astype(str), "size": np.where(is_missing, np.nan, size)}, labels, truth

    model = fb.AdditiveClassifier().fit(*table(20_000, 0)[:2])
    rows, _, truth = table(5000, 1)
    assert (truth * np.log(truth / model.predict_proba(rows))).sum(axis=1).mean() < 0.01


@pytest.mark.parametrize(("rows", "columns", "classes"), [(30, 500, 2), (200, 20, 2), (1000, 30, 5), (5000, 10, 2)])
def test_pure_noise_gives_the_prior(rows, columns, classes):
    skills = []
    for seed in range(3):
        generator = np.random.default_rng(seed)
        model = fb.AdditiveClassifier().fit(generator.normal(size=(rows, columns)), np.arange(rows) % classes)
        skills.append(1 + model.predict_log_proba(generator.normal(size=(2000, columns))).mean() / np.log(classes))
    assert np.mean(skills) > -0.01


@pytest.mark.parametrize("rows", [20, 200, 5000])
def test_separable_classes_get_finite_probabilities(rows):
    x = np.linspace(-1, 1, rows)[:, None]
    probabilities = fb.AdditiveClassifier().fit(x, x[:, 0] > 0).predict_proba([[-1], [-0.5], [0.5], [1]])
    assert_array_equal(probabilities.argmax(axis=1), [0, 0, 1, 1])
    assert probabilities.min() > 0.02 / rows


def test_a_class_of_five_rows_stays_rare():
    X, y, _ = draw(linear, 3000)
    y[:5] = 2
    probabilities = fb.AdditiveClassifier().fit(X, y).predict_proba(draw(linear, 3000, seed=1)[0])[:, 2]
    assert probabilities.min() > 1e-5 and probabilities.max() < 0.05
    assert probabilities.mean() == pytest.approx(5 / 3000, rel=0.3)


def test_columns_that_never_vary_are_left_out():
    rows = {"same": [1] * 40, "word": ["a"] * 40, "gaps": [1, None] * 20, "t": ["no", "yes"] * 20}
    model = fb.AdditiveClassifier([("same", "gaps")]).fit(rows, "t")
    assert (model.left_out_, model.score(rows)) == ({"same": "constant", "word": "constant"}, 1)
    assert_allclose(fb.AdditiveClassifier(ignore="gaps").fit(rows, "t").predict_proba(rows), 0.5)


def test_cut_points_with_empty_bins_between_them():
    X, y, _ = draw(linear, 2000)
    model = fb.AdditiveClassifier(kinds={"x0": [-9, -8, *np.linspace(-2, 2, 15), 8, 9]}).fit(X, y)
    assert excess_of(model, linear) < 0.012


def wavy(a, b, c, d, _):
    return a + 0.8 * np.sin(3 * a) + 1.5 * a * (b > 0) - 0.7 * c + 0.8 * a * c + d**2 - 1


@pytest.mark.parametrize("interactions", ["auto", "none", [("x0", "x2"), ("x0", "x1", "x2")]])
@pytest.mark.parametrize("sampled", [False, True])
def test_monotone_columns_hold_over_the_whole_model(interactions, sampled, monkeypatch):
    if sampled:
        monkeypatch.setattr("fastbayes.classifiers.additive.fitting.sample_size", lambda *_: 3000)
    X, y, _ = draw(wavy, 8000)
    X[::20, 1] = np.nan
    X[::31, 0] = np.nan
    model = fb.AdditiveClassifier(interactions, monotone={"x0": 1, "x2": -1}).fit(X, y)
    for column, sign in [(0, 1), (2, -1)]:
        rows = X[:300].repeat(80, axis=0)
        rows[:, column] = np.tile(np.linspace(-4, 4, 80), 300)
        curves = model.predict_proba(rows)[:, 1].reshape(300, 80)
        assert (sign * np.diff(curves)).min() >= 0
        assert (sign * (curves[:, -1] - curves[:, 0])).mean() > 0.1


def both_rise(a, b, c, *_):
    return 2 * (a * (b > 0) + a * (c > 0) + b)


def against_the_order(a, b, c, *_):
    return a + a * b * c


@pytest.mark.parametrize(("concept", "most_excess"), [(both_rise, 0.05), (against_the_order, 0.07)])
def test_two_monotone_columns_in_one_term(concept, most_excess):
    X, y, _ = draw(concept, 30_000, columns=3)
    model = fb.AdditiveClassifier(monotone={0: 1, 1: 1}).fit(X, y)
    assert excess_of(model, concept, columns=3) < most_excess
    grid = np.stack(np.meshgrid(*[np.linspace(-3, 3, 40)] * 3, indexing="ij"), axis=-1)
    surface = model.predict_proba(grid.reshape(-1, 3))[:, 1].reshape(40, 40, 40)
    assert min(np.diff(surface, axis=0).min(), np.diff(surface, axis=1).min()) >= 0


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize("mean", [1e-6, 1, 1000])
def test_the_noise_of_sampling_weights_is_not_learned(mean, sampled, monkeypatch):
    if sampled:
        monkeypatch.setattr("fastbayes.classifiers.additive.fitting.sample_size", lambda *_: 3000)
    X, y, _ = draw(linear, 8000)
    weights = np.random.default_rng(5).lognormal(0, 1.5, 8000)
    model = fb.AdditiveClassifier().fit(X, y, weights * mean / weights.mean())
    assert excess_of(model, linear) < 0.015


@pytest.mark.parametrize("weight", [1e9, 1e10, 1e12, 1e20, 1e100])
def test_one_enormous_weight(weight):
    X, y, _ = draw(linear, 2000)
    probabilities = fb.AdditiveClassifier().fit(X, y, np.append(weight, np.ones(1999))).predict_proba(X)
    assert np.isfinite(probabilities).all() and probabilities[0, y[0]] > 0.999


def test_the_tiniest_weights_count_as_whole_rows():
    X, y, _ = draw(linear, 2000)
    assert excess_of(fb.AdditiveClassifier().fit(X, y, np.full(2000, 1e-320)), linear) < 0.01


@pytest.mark.parametrize(
    ("kind", "form"), [("text", "call {} about the late delivery please"), ("date", "2024-01-01T00:{:02}:00")]
)
def test_text_and_dates_that_pass_for_identifiers_are_named(kind, form):
    rows = {"column": [form.format(row) for row in range(60)], "x": [0, 1] * 30, "t": [0, 1] * 30}
    with pytest.warns(fb.FastBayesWarning, match=f"the kind '{kind}'") as caught:
        fb.AdditiveClassifier().fit(rows, "t")
    assert caught[0].filename == __file__
    assert fb.AdditiveClassifier(kinds={"column": kind}).fit(rows, "t").left_out_ == {}


def test_a_monotone_column_keeps_its_interaction():
    def switched(a, b, *_):
        return 3 * a * (b > 0)

    X, y, _ = draw(switched, 10_000)
    model = fb.AdditiveClassifier(monotone={"x0": 1}).fit(X, y)
    assert ("x0", "x1") in interactions_of(model)
    assert excess_of(model, switched) < excess_of(fb.AdditiveClassifier().fit(X, y), switched) + 0.005


def test_a_column_that_is_monotone_the_wrong_way_has_no_effect():
    model = fb.AdditiveClassifier(monotone={"x0": -1}).fit(*draw(linear, 3000)[:2])
    assert model.terms_["x0"].importance < 0.02


def reviews(rows, seed):
    generator = np.random.default_rng(seed)
    effects = np.concatenate([[2, 1.5, -2, -1.5], np.zeros(96)])
    words = generator.integers(100, size=(rows, 12))
    stars = generator.normal(size=rows)
    truth = logistic(effects[words].sum(axis=1) + stars)
    texts = [" ".join(f"w{word}" for word in row) + f" name{seed}x{number}" for number, row in enumerate(words)]
    return pd.DataFrame({"stars": stars, "text": texts, "t": generator.random(rows) < truth}), truth


@pytest.mark.parametrize("sampled", [False, True])
def test_words_are_terms(sampled, monkeypatch, tmp_path):
    if sampled:
        monkeypatch.setattr("fastbayes.classifiers.additive.fitting.sample_size", lambda *_: 2500)
    model = fb.AdditiveClassifier(kinds={"text": "text"}).fit(reviews(8000, 0)[0], "t")
    rows, truth = reviews(3000, 1)
    assert excess_loss(model.predict_proba(rows), truth) < 0.012
    model.save(tmp_path / "model.fbm")
    assert b"name0x" not in (tmp_path / "model.fbm").read_bytes()


def test_text_messages_beside_logistic_regression():
    messages = pd.read_csv(public("tables/sms-spam.tsv.gz"), sep="\t", quoting=3, names=["label", "text"], skiprows=1)
    train, test = messages[:4000], messages[4000:]
    words = CountVectorizer().fit(train["text"])
    peer = LogisticRegression().fit(words.transform(train["text"]), train["label"])
    model = fb.AdditiveClassifier(kinds={"text": "text"}).fit(train, "label")
    assert fb.evaluate(model, test).log_loss < log_loss(
        test["label"], peer.predict_proba(words.transform(test["text"]))
    )


def rare(a, b, c, *_):
    return a + np.abs(b) + 0.8 * a * c - 6


@pytest.mark.parametrize("concept", [product, rare])
def test_a_sample_and_a_few_passes_match_a_fit_on_all_rows(concept, monkeypatch):
    X, y, _ = draw(concept, 60_000)
    on_all = excess_of(fb.AdditiveClassifier().fit(X, y), concept)
    monkeypatch.setattr("fastbayes.classifiers.additive.fitting.sample_size", lambda *_: 6000)
    finished = fb.AdditiveClassifier().fit(X, y)
    assert excess_of(finished, concept) < 1.3 * on_all + 0.0005
    assert finished.predict_proba(X)[:, 1].mean() == pytest.approx(y.mean(), rel=0.03)


def test_categories_that_the_sample_lacks_are_learned_in_the_passes(monkeypatch):
    generator = np.random.default_rng(0)
    shop = generator.integers(3000, size=90_000)
    truth = logistic(generator.normal(0, 1.5, 3000)[shop])
    rows = {"shop": shop.astype(str), "t": generator.random(90_000) < truth}
    on_all = excess_loss(fb.AdditiveClassifier().fit(rows, "t").predict_proba(rows), truth)
    monkeypatch.setattr("fastbayes.classifiers.additive.fitting.sample_size", lambda *_: 3000)
    assert excess_loss(fb.AdditiveClassifier().fit(rows, "t").predict_proba(rows), truth) < on_all + 0.003


def test_rare_classes_are_sampled_whole():
    assert_allclose(sampling_rates(np.array([10_000.0, 100, 1000]), 1100), [0.05, 1, 0.5])


@pytest.mark.parametrize("rows", [20_000, 250_000])
def test_any_number_of_threads_gives_the_same_model(rows, monkeypatch):
    X, y, _ = draw(product, rows, columns=20)
    answers = []
    for threads in ("1", "3"):
        monkeypatch.setenv("FASTBAYES_THREADS", threads)
        answers.append(fb.AdditiveClassifier().fit(X, y).predict_proba(X[:1000]))
    assert_array_equal(*answers)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"interactions": "all"}, "must be 'auto', 'none' or a list"),
        ({"interactions": ["x", "colour"]}, "pairs or triples"),
        ({"interactions": [("x", "x")]}, "names a column twice"),
        ({"interactions": [("x", "color")]}, "nearest is 'colour'"),
        ({"interactions": [("x", "colour")], "ignore": "x"}, "since it is ignored"),
        ({"monotone": {"x": 2}}, "1 or -1"),
        ({"monotone": {"colour": 1}}, "'colour' is categorical"),
        ({"monotone": {"z": 1}}, "no column 'z'"),
        ({"kinds": {"x": "gaussian"}}, "The kind of 'x'"),
    ],
)
def test_a_wrong_argument_is_named(arguments, message):
    rows = {"x": [1.0, 2.0, 3.0] * 4, "colour": ["red", "green", "blue"] * 4, "t": [0, 1] * 6}
    with pytest.raises(fb.InputError, match=message):
        fb.AdditiveClassifier(**arguments).fit(rows, "t")


def test_targets_that_it_cannot_take():
    with pytest.raises(fb.InputError, match="only one class"):
        fb.AdditiveClassifier().fit({"x": [1, 2]}, ["a", "a"])
    with pytest.raises(fb.InputError, match="monotone needs two classes"):
        fb.AdditiveClassifier(monotone={"x": 1}).fit({"x": [1, 2, 3]}, list("abc"))
    with pytest.raises(fb.TooLargeError, match="naive-bayes"):
        fb.AdditiveClassifier().fit({"x": np.arange(3003.0)}, (np.arange(3003) % 1001).astype(str))

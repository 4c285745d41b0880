"""The five classes against scikit-learn's, kernel densities against bins, and accuracy on adult."""

from functools import cache, partial

import numpy as np
import pyarrow.csv
import pytest
from scipy import sparse
from sklearn import naive_bayes

import fastbayes as fb
from tests.public_data import public

from .racing import OURS, Job, Race, close, races, run
from .test_naive_bayes import MAIN_SHAPE, make_data

SKLEARN = "scikit-learn"
COUNT_MODELS = ["MultinomialNB", "ComplementNB", "BernoulliNB"]


@cache
def counts(dense):
    generator = np.random.default_rng(0)
    if dense:
        return generator.poisson(0.5, (200_000, 100)).astype(float), generator.integers(20, size=200_000)
    words = np.sort(generator.integers(833, size=(200_000, 60)) * 60 + np.arange(60), axis=1)
    entries = (
        generator.integers(1, 4, words.size).astype(float),
        words.ravel().astype(np.int32),
        np.arange(0, words.size + 1, 60, np.int32),
    )
    return sparse.csr_array(entries, (200_000, 50_000)), generator.integers(20, size=200_000)


def face(name, fit, data):
    X, y = data()
    models = {who: getattr(home, name)().fit(X, y) for who, home in {OURS: fb, SKLEARN: naive_bayes}.items()}
    if fit:
        return Race(
            {who: partial(model.fit, X, y) for who, model in models.items()},
            lambda a, b: close()(a.predict_proba(X[:99]), b.predict_proba(X[:99])),
        )
    return Race({who: partial(model.predict_proba, X) for who, model in models.items()}, close())


def densities():
    X, y = make_data("gaussian", *MAIN_SHAPE)
    contenders = {
        who: partial(fb.NaiveBayes(kind).fit(X, y).predict, X)
        for who, kind in {OURS: "kde", "our bins": "quantile"}.items()
    }
    return Race(contenders, lambda a, b: close(0.2)(np.mean(a == b), 1))


def jobs(fit):
    verb = "fit" if fit else "score"
    for kind, targets in {"gaussian": (15, 25), "categorical": (20, 100)}.items():
        name = f"{kind.title()}NB"
        yield Job(
            f"{verb} {name}, 1M x 32",
            {SKLEARN: targets[fit]},
            partial(face, name, fit, partial(make_data, kind, *MAIN_SHAPE)),
        )
    for name in COUNT_MODELS:
        yield Job(
            f"{verb} {name}, sparse 200,000 x 50,000",
            {SKLEARN: 3 + fit},
            partial(face, name, fit, partial(counts, False)),
        )
        yield Job(f"{verb} {name}, dense 200,000 x 100", {SKLEARN: 2}, partial(face, name, fit, partial(counts, True)))


@races([*jobs(False), *jobs(True), Job("score kernel densities, 1M x 32", {"our bins": 0.5}, densities)])
def test_family(benchmark, job, contender):
    run(benchmark, job, contender)


@pytest.mark.parametrize("kind", ["gaussian", "kde", "bins"])
def test_accuracy(note, kind):
    """A fifth of the training rows is held out, for the temperature."""
    options = pyarrow.csv.ConvertOptions(null_values=["?"], strings_can_be_null=True)
    train, test = (
        pyarrow.csv.read_csv(public(f"tables/adult-{part}.csv.gz"), convert_options=options)
        for part in ("train", "test")
    )
    model = fb.NaiveBayes(kind, unseen="ignore").fit(train[len(train) // 5 :], "income")
    results = fb.evaluate(model, test), fb.evaluate(model.calibrate(train[: len(train) // 5]), test)
    note(
        f"| `{kind}` | "
        + " | ".join(f"{own.accuracy:.1%} | {own.log_loss:.3f}" for own in results)
        + f" | {model.temperature_:.2f} |"
    )

from collections import Counter

import numpy as np
import pytest
from pytest import approx
from sklearn import metrics

import fastbayes as fb
from tests.generated import mixed_table


@pytest.mark.parametrize(("rows", "classes", "weighted"), [(400, 2, False), (400, 4, True), (200_000, 2, True)])
def test_figures_agree_with_scikit_learn(rows, classes, weighted):
    model = fb.NaiveBayes("gaussian").fit(mixed_table(900, classes), "label")
    test = mixed_table(rows, classes, seed=1)
    weights = np.random.default_rng(0).random(rows) if weighted else None
    result = fb.evaluate(model, test, sample_weight=weights)
    y = test["label"].to_numpy()
    given = {"sample_weight": weights}
    probabilities = model.predict_proba(test)
    predicted = model.predict(test)
    assert result.accuracy == approx(metrics.accuracy_score(y, predicted, **given))
    assert result.log_loss == approx(metrics.log_loss(y, probabilities, **given))
    assert result.prior_log_loss == approx(metrics.log_loss(y, np.tile(model.class_prior_, (rows, 1)), **given))
    commonest = model.classes_[model.class_prior_.argmax()]
    assert result.prior_accuracy == approx(np.average(y == commonest, weights=weights))
    ranked = probabilities[:, 1] if classes == 2 else probabilities
    assert result.auc == approx(metrics.roc_auc_score(y, ranked, multi_class="ovr", **given), abs=1e-6)
    assert result.precision == approx(metrics.precision_score(y, predicted, average=None, **given))
    assert result.recall == approx(metrics.recall_score(y, predicted, average=None, **given))
    assert result.confusion == approx(metrics.confusion_matrix(y, predicted, **given))


def test_unknown_classes_are_wrong_and_absent_ones_are_left_out():
    model = fb.NaiveBayes().fit({"x": ["u", "v"]}, ["a", "b"])
    result = fb.evaluate(model, {"x": list("uuuv")}, ["A", "c", None, "b"])
    assert (result.accuracy, result.unknown_labels, result.unlabelled) == (approx(2 / 3), 1, 1)
    assert (result.precision.tolist(), result.log_loss) == ([0.5, 1], approx(np.log(1.5)))
    with pytest.raises(fb.InputError, match="No row of the data has one of the model's classes"):
        model.score({"x": ["u"]}, ["z"])


def test_thousands_of_classes_over_several_batches():
    y = np.arange(4000) % 2000
    X = y[:, None] + np.random.default_rng(0).normal(size=(4000, 2))
    model = fb.GaussianNB().fit(X, y)
    result = fb.evaluate(model, X, y)
    predicted = model.predict(X)
    assert result.accuracy == np.mean(predicted == y)
    assert result.confusion_pairs() == Counter(zip(y.tolist(), predicted.tolist()))
    assert result.auc > 0.999

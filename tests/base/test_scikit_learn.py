import pickle
import subprocess
import sys

import numpy as np
import pytest
import sklearn
from sklearn import datasets
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.exceptions import NotFittedError, UnsetMetadataPassedError
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import fastbayes as fb

NUMERIC = [fb.CategoricalNB(), fb.MultinomialNB(), fb.BernoulliNB(binarize=2), fb.ComplementNB()]
CLASSIFIERS = [
    fb.AdditiveClassifier(),
    fb.NaiveBayes(),
    fb.GaussianNB(),
    *NUMERIC,
    fb.NetworkClassifier(),
    fb.NeuralTreeClassifier(max_steps=100),
]
REGRESSIONS = [fb.LinearRegression(), fb.LinearRegression("absolute")]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("model", CLASSIFIERS + REGRESSIONS, ids=repr)
def test_only_the_documented_checks_fail(model):
    expected = {"check_supervised_y_2d"} | ({"check_dtype_object"} if model in NUMERIC else set())
    results = check_estimator(model, on_fail=None)
    failed = {own["check_name"]: own["exception"] for own in results if own["status"] == "failed"}
    assert len(results) > 40
    assert failed.keys() == expected, failed


@pytest.mark.filterwarnings("ignore::fastbayes.FastBayesWarning")
@pytest.mark.parametrize("model", CLASSIFIERS + REGRESSIONS, ids=repr)
def test_inside_meta_estimators(model):
    X, y = datasets.load_iris(return_X_y=True, as_frame=True)
    X, y = X.sample(frac=1, random_state=0), y.sample(frac=1, random_state=0)
    pipeline, (name, value) = (
        make_pipeline(FunctionTransformer(round), clone(model)),
        next(iter(model.get_params().items())),
    )
    search = GridSearchCV(pipeline, {f"{pipeline.steps[1][0]}__{name}": [value]}, cv=3, error_score="raise").fit(X, y)
    assert search.best_score_ == pytest.approx(cross_val_score(pipeline, X, y, cv=3).mean())
    assert search.best_score_ > 0.6
    if model in CLASSIFIERS:
        assert CalibratedClassifierCV(pipeline, cv=3).fit(X, y).score(X, y) > 0.6


def test_it_is_not_imported_unasked():
    program = "import sys, fastbayes as fb; [getattr(fb, name) for name in fb.__all__]; print('sklearn' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


@pytest.mark.parametrize("model", [fb.NaiveBayes("gaussian"), fb.GaussianNB(), fb.LinearRegression()], ids=repr)
def test_weights_are_routed_as_metadata(model):
    X, y = datasets.load_iris(return_X_y=True)
    weights = np.where(y == 1, 20.0, 1.0)
    folds = list(KFold(3, shuffle=True, random_state=0).split(X))
    expected = [clone(model).fit(X[train], y[train], weights[train]).score(X[test], y[test]) for train, test in folds]
    with sklearn.config_context(enable_metadata_routing=True):
        assert make_pipeline(FunctionTransformer(), clone(model)).fit(X, y).score(X, y) > 0.9
        with pytest.raises(UnsetMetadataPassedError):
            cross_val_score(model, X, y, cv=folds, params={"sample_weight": weights})
        asking = clone(model).set_fit_request(sample_weight=True).set_score_request(sample_weight=False)
        found = cross_val_score(asking, X, y, cv=folds, params={"sample_weight": weights})
        search = GridSearchCV(asking, {}, cv=folds).fit(X, y, sample_weight=weights)
    assert found == pytest.approx(expected)
    assert search.best_score_ == pytest.approx(np.mean(expected))


def test_the_error_before_a_fit_is_scikit_learns_after_pickling_too():
    with pytest.raises(NotFittedError) as caught:
        fb.GaussianNB().predict([[1.0]])
    assert isinstance(pickle.loads(pickle.dumps(caught.value)), NotFittedError)

"""The classifiers that a competent user would fit. Each function takes a DataFrame and returns one that predicts."""

import lightgbm
import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
lazy from interpret.glassbox import ExplainableBoostingClassifier

import fastbayes as fb


def additive(X, y):
    return fb.AdditiveClassifier(unseen="ignore").fit(X, y).predict_proba


def naive_bayes(X, y):
    return fb.NaiveBayes(unseen="ignore").fit(X, y).predict_proba


def class_prior(X, y):
    return lambda rows: np.tile(np.bincount(y) / len(y), (len(rows), 1))


def logistic(X, y):
    categories = [name for name in X if X[name].dtype == "category"]
    numbers = [name for name in X if name not in categories]
    encoder = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), categories),
        (make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), numbers),
    )
    return make_pipeline(encoder, LogisticRegression(max_iter=1000)).fit(X, y).predict_proba


def _with_plain_names(X):
    """LightGBM refuses some characters in them."""
    return X.set_axis([f"column_{position}" for position in range(X.shape[1])], axis=1)


def lightgbm_model(X, y):
    return lightgbm.LGBMClassifier(n_jobs=1, verbose=-1).fit(X, y)


def lightgbm_defaults(X, y):
    model = lightgbm_model(_with_plain_names(X), y)
    return lambda rows: model.predict_proba(_with_plain_names(rows))


def lightgbm_stopped_early(X, y):
    X, held_out, y, held_out_y = train_test_split(_with_plain_names(X), y, test_size=0.2, stratify=y, random_state=0)
    model = lightgbm.LGBMClassifier(n_estimators=1000, learning_rate=0.05, n_jobs=1, verbose=-1)
    model.fit(X, y, eval_X=held_out, eval_y=held_out_y, callbacks=[lightgbm.early_stopping(30, verbose=False)])
    return lambda rows: model.predict_proba(_with_plain_names(rows))


def explainable_boosting(X, y):
    return ExplainableBoostingClassifier(outer_bags=2, n_jobs=1).fit(X, y).predict_proba


def log_loss(probabilities, y):
    return float(-np.log(probabilities[np.arange(len(y)), y].clip(1e-15)).mean())

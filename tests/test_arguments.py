"""Checks of the arguments that several models share."""

import pytest

import fastbayes as fb


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (fb.NeuralTreeClassifier(prune="no"), "prune must be True or False"),
        (fb.NeuralTreeClassifier(accuracy=95), "at most 1, not 95"),
        (fb.LinearRegression(log_target="no"), "log_target must be True or False"),
        (fb.LinearRegression(fit_intercept="no"), "fit_intercept must be True or False"),
    ],
)
def test_arguments_that_would_be_misread_are_refused(model, message):
    with pytest.raises(fb.InputError, match=message):
        model.fit({"x": [1, 2, 3, 4]}, [1, 2, 1, 2])

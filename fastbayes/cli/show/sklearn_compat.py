"""Describe one of scikit-learn's naive Bayes classes."""

from ...classifiers.sklearn_compat.categorical import CategoricalNB
from ...classifiers.sklearn_compat.counts import ComplementNB, CountNB
from ...classifiers.sklearn_compat.gaussian import GaussianNB
from ..left_out import left_out_line
from ..output import counted, print_json, say
from .parts import print_classes

SklearnModel = GaussianNB | CategoricalNB | CountNB


def describe_sklearn_model(model: SklearnModel, as_json: bool) -> None:
    if as_json:
        fields = {
            "model": type(model).__name__,
            "parameters": model.get_params(),
            "classes": model.classes_,
            **_estimates(model),
            "class_count": model.class_count_,
            "left_out": model.left_out_,
        }
        print_json(fields)
        return

    say(f"{model!r}, on {counted(model.n_features_in_, 'column')}. --json has its estimates.")
    say()
    print_classes(model.classes_, model.class_count_, model.class_prior_)
    if model.left_out_:  # these classes have no option that keeps one
        say()
        say(left_out_line(model.left_out_))


def _estimates(model: SklearnModel) -> dict[str, object]:
    """By scikit-learn's names, without the final underscore."""
    if isinstance(model, GaussianNB):
        return {"theta": model.theta_, "var": model.var_, "epsilon": model.epsilon_}
    estimates: dict[str, object] = {
        "feature_log_prob": model.feature_log_prob_,
        "class_log_prior": model.class_log_prior_,
    }
    if isinstance(model, CategoricalNB):
        estimates["category_count"] = model.category_count_
        estimates["n_categories"] = model.n_categories_
    else:
        estimates["feature_count"] = model.feature_count_
    if isinstance(model, ComplementNB):
        estimates["feature_all"] = model.feature_all_
    return estimates

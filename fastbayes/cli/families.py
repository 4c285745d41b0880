"""Tell what a loaded model is, without importing the code of any other model."""

import sys
from typing import TypeIs

lazy from ..base.registry import MODEL_HOMES
lazy from ..classifiers.additive.model import AdditiveClassifier
lazy from ..classifiers.bayesian_network.model import NetworkClassifier
lazy from ..classifiers.naive_bayes.model import NaiveBayes
lazy from ..classifiers.neural_tree.model import NeuralTreeClassifier
lazy from ..network.classifier import FixedNetworkClassifier
lazy from ..network.model import Network
lazy from ..regression.model import LinearRegression


def _is_instance(model: object, class_name: str) -> bool:
    """As `isinstance`. A class whose module is not yet imported has no instances, so it is left unimported."""

    module = sys.modules.get(f"fastbayes.{MODEL_HOMES[class_name]}")
    return module is not None and isinstance(model, getattr(module, class_name))


def is_additive(model: object) -> TypeIs[AdditiveClassifier]:
    return _is_instance(model, "AdditiveClassifier")


def is_naive_bayes(model: object) -> TypeIs[NaiveBayes]:
    return _is_instance(model, "NaiveBayes")


def is_tree(model: object) -> TypeIs[NeuralTreeClassifier]:
    return _is_instance(model, "NeuralTreeClassifier")


def is_regression(model: object) -> TypeIs[LinearRegression]:
    return _is_instance(model, "LinearRegression")


def is_network(model: object) -> TypeIs[Network]:
    return _is_instance(model, "Network")


def is_network_classifier(model: object) -> TypeIs[NetworkClassifier | FixedNetworkClassifier]:
    return _is_instance(model, "NetworkClassifier") or _is_instance(model, "FixedNetworkClassifier")


def network_of(model: object) -> Network | None:
    """The model itself, or the network inside a classifier."""
    if is_network(model):
        return model
    if is_network_classifier(model):
        return model.network_
    return None

"""Fast probabilistic classification and Bayesian-network inference on large tables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .version import __version__ as __version__

if TYPE_CHECKING:
    from . import distributed as distributed
    from .base.streaming import score_batches as score_batches
    from .base.streaming import score_file as score_file
    from .classifiers.bayesian_network.model import NetworkClassifier as NetworkClassifier
    from .classifiers.naive_bayes.model import NaiveBayes as NaiveBayes
    from .classifiers.neural_tree.feed_forward import FeedForward as FeedForward
    from .classifiers.neural_tree.model import NeuralTreeClassifier as NeuralTreeClassifier
    from .classifiers.sklearn_compat.categorical import CategoricalNB as CategoricalNB
    from .classifiers.sklearn_compat.converting import from_sklearn as from_sklearn
    from .classifiers.sklearn_compat.counts import BernoulliNB as BernoulliNB
    from .classifiers.sklearn_compat.counts import ComplementNB as ComplementNB
    from .classifiers.sklearn_compat.counts import MultinomialNB as MultinomialNB
    from .classifiers.sklearn_compat.gaussian import GaussianNB as GaussianNB
    from .compiling import compile_kernels as compile_kernels
    from .errors import FastBayesError as FastBayesError
    from .errors import FastBayesWarning as FastBayesWarning
    from .errors import ImpossibleEvidenceError as ImpossibleEvidenceError
    from .errors import InputError as InputError
    from .errors import SamplingError as SamplingError
    from .errors import TooLargeError as TooLargeError
    from .evaluation.evaluate import evaluate as evaluate
    from .loading import load as load
    from .network.bayes_rule import bayes_rule as bayes_rule
    from .network.classifier import FixedNetworkClassifier as FixedNetworkClassifier
    from .network.fitting import learn_parameters as learn_parameters
    from .network.graph import DAG as DAG
    from .network.learning.information import entropy as entropy
    from .network.learning.information import independent as independent
    from .network.learning.information import information_matrix as information_matrix
    from .network.learning.information import mutual_information as mutual_information
    from .network.learning.structure.search import learn_structure as learn_structure
    from .network.learning.structure.search import structure_score as structure_score
    from .network.model import Network as Network
    from .regression.model import LinearRegression as LinearRegression
    from .tables.opening import open_table as open_table

# Names are imported on first use, so that `fastbayes --help` loads neither Numba nor Arrow.
_PUBLIC = {
    "compiling": ["compile_kernels"],
    "errors": [
        "FastBayesError",
        "FastBayesWarning",
        "ImpossibleEvidenceError",
        "InputError",
        "SamplingError",
        "TooLargeError",
    ],
    "classifiers.bayesian_network.model": ["NetworkClassifier"],
    "network.learning.information": ["entropy", "independent", "information_matrix", "mutual_information"],
    "network.fitting": ["learn_parameters"],
    "network.learning.structure.search": ["learn_structure", "structure_score"],
    "loading": ["load"],
    "evaluation.evaluate": ["evaluate"],
    "base.streaming": ["score_batches", "score_file"],
    "classifiers.sklearn_compat.categorical": ["CategoricalNB"],
    "classifiers.sklearn_compat.converting": ["from_sklearn"],
    "classifiers.sklearn_compat.counts": ["BernoulliNB", "ComplementNB", "MultinomialNB"],
    "classifiers.sklearn_compat.gaussian": ["GaussianNB"],
    "classifiers.naive_bayes.model": ["NaiveBayes"],
    "network.bayes_rule": ["bayes_rule"],
    "network.classifier": ["FixedNetworkClassifier"],
    "network.graph": ["DAG"],
    "network.model": ["Network"],
    "classifiers.neural_tree.feed_forward": ["FeedForward"],
    "classifiers.neural_tree.model": ["NeuralTreeClassifier"],
    "regression.model": ["LinearRegression"],
    "tables.opening": ["open_table"],
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted([*_HOMES, "distributed"])


def __getattr__(name: str) -> Any:
    if name == "distributed":
        return import_module(".distributed", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module 'fastbayes' has no attribute {name!r}")
    globals()[name] = found = getattr(import_module(f".{_HOMES[name]}", __name__), name)
    return found


def __dir__() -> list[str]:
    return __all__

"""Fast probabilistic classification and Bayesian-network inference on large tables."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import distributed as distributed
    from .compiling import compile_kernels as compile_kernels
    from .errors import FastBayesError as FastBayesError
    from .errors import FastBayesWarning as FastBayesWarning
    from .errors import ImpossibleEvidenceError as ImpossibleEvidenceError
    from .errors import InputError as InputError
    from .errors import SamplingError as SamplingError
    from .errors import TooLargeError as TooLargeError
    from .learning.classifier import NetworkClassifier as NetworkClassifier
    from .learning.information import entropy as entropy
    from .learning.information import independent as independent
    from .learning.information import information_matrix as information_matrix
    from .learning.information import mutual_information as mutual_information
    from .learning.parameters import learn_parameters as learn_parameters
    from .learning.structure.search import learn_structure as learn_structure
    from .learning.structure.search import structure_score as structure_score
    from .models.loading import load as load
    from .models.predictor import evaluate as evaluate
    from .models.streaming import score_batches as score_batches
    from .models.streaming import score_file as score_file
    from .naive_bayes.faces.categorical import CategoricalNB as CategoricalNB
    from .naive_bayes.faces.converting import from_sklearn as from_sklearn
    from .naive_bayes.faces.counts import BernoulliNB as BernoulliNB
    from .naive_bayes.faces.counts import ComplementNB as ComplementNB
    from .naive_bayes.faces.counts import MultinomialNB as MultinomialNB
    from .naive_bayes.faces.gaussian import GaussianNB as GaussianNB
    from .naive_bayes.model import NaiveBayes as NaiveBayes
    from .network.bayes_rule import bayes_rule as bayes_rule
    from .network.classifier import FixedNetworkClassifier as FixedNetworkClassifier
    from .network.graph import DAG as DAG
    from .network.model import Network as Network
    from .neural_tree.feed_forward import FeedForward as FeedForward
    from .neural_tree.model import NeuralTreeClassifier as NeuralTreeClassifier
    from .regression.model import LinearRegression as LinearRegression
    from .tables.opening import open_table as open_table

__version__ = "0.1.0"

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
    "learning.classifier": ["NetworkClassifier"],
    "learning.information": ["entropy", "independent", "information_matrix", "mutual_information"],
    "learning.parameters": ["learn_parameters"],
    "learning.structure.search": ["learn_structure", "structure_score"],
    "models.loading": ["load"],
    "models.predictor": ["evaluate"],
    "models.streaming": ["score_batches", "score_file"],
    "naive_bayes.faces.categorical": ["CategoricalNB"],
    "naive_bayes.faces.converting": ["from_sklearn"],
    "naive_bayes.faces.counts": ["BernoulliNB", "ComplementNB", "MultinomialNB"],
    "naive_bayes.faces.gaussian": ["GaussianNB"],
    "naive_bayes.model": ["NaiveBayes"],
    "network.bayes_rule": ["bayes_rule"],
    "network.classifier": ["FixedNetworkClassifier"],
    "network.graph": ["DAG"],
    "network.model": ["Network"],
    "neural_tree.feed_forward": ["FeedForward"],
    "neural_tree.model": ["NeuralTreeClassifier"],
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

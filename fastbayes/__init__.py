"""Fast probabilistic classification and Bayesian-network inference on large tables."""

from importlib import import_module
from typing import TYPE_CHECKING

from .version import __version__ as __version__

if TYPE_CHECKING:
    from . import distributed as distributed
    from .base.classifier import Classifier as Classifier
    from .base.estimator import NotFittedError as NotFittedError
    from .base.predictor import Predictor as Predictor
    from .base.scoring_pass import ScoreReport as ScoreReport
    from .base.streaming import score_batches as score_batches
    from .base.streaming import score_file as score_file
    from .classifiers.bayesian_network.model import NetworkClassifier as NetworkClassifier
    from .classifiers.naive_bayes.attributes import Attribute as Attribute
    from .classifiers.naive_bayes.model import NaiveBayes as NaiveBayes
    from .classifiers.neural_tree.derivatives import Derivatives as Derivatives
    from .classifiers.neural_tree.feed_forward import FeedForward as FeedForward
    from .classifiers.neural_tree.model import NeuralTreeClassifier as NeuralTreeClassifier
    from .classifiers.neural_tree.rules import Rule as Rule
    from .classifiers.sklearn_compat.categorical import CategoricalNB as CategoricalNB
    from .classifiers.sklearn_compat.converting import from_sklearn as from_sklearn
    from .classifiers.sklearn_compat.counts import BernoulliNB as BernoulliNB
    from .classifiers.sklearn_compat.counts import ComplementNB as ComplementNB
    from .classifiers.sklearn_compat.counts import MultinomialNB as MultinomialNB
    from .classifiers.sklearn_compat.gaussian import GaussianNB as GaussianNB
    from .classifiers.terms.explaining import Contributions as Contributions
    from .compiling import compile_kernels as compile_kernels
    from .errors import FastBayesError as FastBayesError
    from .errors import FastBayesWarning as FastBayesWarning
    from .errors import ImpossibleEvidenceError as ImpossibleEvidenceError
    from .errors import InputError as InputError
    from .errors import SamplingError as SamplingError
    from .errors import TooLargeError as TooLargeError
    from .evaluation.classification import Evaluation as Evaluation
    from .evaluation.evaluate import evaluate as evaluate
    from .evaluation.regression import RegressionEvaluation as RegressionEvaluation
    from .features.schema import Training as Training
    from .loading import load as load
    from .network.answer import Answer as Answer
    from .network.answer import Explanation as Explanation
    from .network.bayes_rule import bayes_rule as bayes_rule
    from .network.classifier import FixedNetworkClassifier as FixedNetworkClassifier
    from .network.fitting import learn_parameters as learn_parameters
    from .network.graph import DAG as DAG
    from .network.graph import EquivalenceClass as EquivalenceClass
    from .network.inference.queries import Plan as Plan
    from .network.learning.information import Independence as Independence
    from .network.learning.information import InformationMatrix as InformationMatrix
    from .network.learning.information import entropy as entropy
    from .network.learning.information import independent as independent
    from .network.learning.information import information_matrix as information_matrix
    from .network.learning.information import mutual_information as mutual_information
    from .network.learning.structure.learned import LearnedDAG as LearnedDAG
    from .network.learning.structure.search import learn_structure as learn_structure
    from .network.learning.structure.search import structure_score as structure_score
    from .network.model import Network as Network
    from .network.rows import Posteriors as Posteriors
    from .network.training import NetworkTraining as NetworkTraining
    from .regression.model import LinearRegression as LinearRegression
    from .regression.summary import Summary as Summary
    from .tables.opening import open_table as open_table
    from .tables.table import Table as Table
    from .tables.types import ColumnLike as ColumnLike
    from .tables.types import TableLike as TableLike

# Names are imported on first use, so that `fastbayes --help` loads neither Numba nor Arrow.
_PUBLIC = {
    "base.classifier": ["Classifier"],
    "base.estimator": ["NotFittedError"],
    "base.predictor": ["Predictor"],
    "base.scoring_pass": ["ScoreReport"],
    "base.streaming": ["score_batches", "score_file"],
    "classifiers.bayesian_network.model": ["NetworkClassifier"],
    "classifiers.naive_bayes.attributes": ["Attribute"],
    "classifiers.naive_bayes.model": ["NaiveBayes"],
    "classifiers.neural_tree.derivatives": ["Derivatives"],
    "classifiers.neural_tree.feed_forward": ["FeedForward"],
    "classifiers.neural_tree.model": ["NeuralTreeClassifier"],
    "classifiers.neural_tree.rules": ["Rule"],
    "classifiers.sklearn_compat.categorical": ["CategoricalNB"],
    "classifiers.sklearn_compat.converting": ["from_sklearn"],
    "classifiers.sklearn_compat.counts": ["BernoulliNB", "ComplementNB", "MultinomialNB"],
    "classifiers.sklearn_compat.gaussian": ["GaussianNB"],
    "classifiers.terms.explaining": ["Contributions"],
    "compiling": ["compile_kernels"],
    "errors": [
        "FastBayesError",
        "FastBayesWarning",
        "ImpossibleEvidenceError",
        "InputError",
        "SamplingError",
        "TooLargeError",
    ],
    "evaluation.classification": ["Evaluation"],
    "evaluation.evaluate": ["evaluate"],
    "evaluation.regression": ["RegressionEvaluation"],
    "features.schema": ["Training"],
    "loading": ["load"],
    "network.answer": ["Answer", "Explanation"],
    "network.bayes_rule": ["bayes_rule"],
    "network.classifier": ["FixedNetworkClassifier"],
    "network.fitting": ["learn_parameters"],
    "network.graph": ["DAG", "EquivalenceClass"],
    "network.inference.queries": ["Plan"],
    "network.learning.information": [
        "Independence",
        "InformationMatrix",
        "entropy",
        "independent",
        "information_matrix",
        "mutual_information",
    ],
    "network.learning.structure.learned": ["LearnedDAG"],
    "network.learning.structure.search": ["learn_structure", "structure_score"],
    "network.model": ["Network"],
    "network.rows": ["Posteriors"],
    "network.training": ["NetworkTraining"],
    "regression.model": ["LinearRegression"],
    "regression.summary": ["Summary"],
    "tables.opening": ["open_table"],
    "tables.table": ["Table"],
    "tables.types": ["ColumnLike", "TableLike"],
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted([*_HOMES, "distributed"])


def __getattr__(name: str) -> object:
    if name == "distributed":
        return import_module(".distributed", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module 'fastbayes' has no attribute {name!r}")
    found = getattr(import_module(f".{_HOMES[name]}", __name__), name)
    globals()[name] = found
    return found


def __dir__() -> list[str]:
    return __all__

"""Open a saved model."""

import zipfile
from pathlib import Path
from typing import Any

import pyarrow as pa

import fastbayes

from .atomic_write import PathLike
from .base.model_files import Damaged, read_archive
from .errors import FastBayesError, InputError

_KINDS = (
    *("NaiveBayes", "GaussianNB", "CategoricalNB", "MultinomialNB", "BernoulliNB", "ComplementNB"),
    *("Network", "NetworkClassifier", "FixedNetworkClassifier", "NeuralTreeClassifier", "LinearRegression"),
)
_SIGNS_OF_DAMAGE = (
    *(Damaged, FastBayesError, zipfile.BadZipFile, pa.ArrowException, OSError, EOFError, StopIteration),
    *(ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RuntimeError),
)


def load(path: PathLike, *, encoding: str | None = None) -> Any:
    """Open a model file or, by its extension, a network file. It is checked throughout, and nothing in it is run.

    encoding: of a network file that is not UTF-8, and does not say what it is.
    """
    try:
        if Path(path).suffix.lower() != ".fbm":
            from .network import formats

            if formats.is_network_file(path):
                return fastbayes.Network._from_definition(formats.read_network(path, encoding))
        kind, content = read_archive(path)
    except FileNotFoundError:
        raise InputError(f"There is no file {path}.") from None
    except (IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except FastBayesError:
        raise
    except _SIGNS_OF_DAMAGE as error:
        hint = "" if Path(path).suffix.lower() == ".fbm" else " A network file needs its format's extension."
        raise InputError(f"{path} is not a fastbayes model, or it is cut off or damaged: {error}.{hint}") from error
    if kind not in _KINDS:
        raise InputError(f"{path} holds a kind of model that this version does not know. Upgrade fastbayes.")
    try:
        return getattr(fastbayes, kind)._from_content(content)
    except _SIGNS_OF_DAMAGE as error:
        raise InputError(f"The model file {path} is damaged: {error}.".replace("..", ".")) from error

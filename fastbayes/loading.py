"""Open a saved model."""

import zipfile
from pathlib import Path
from typing import overload

import pyarrow as pa

from .atomic_write import PathLike
from .base.model_files import Damaged, Saveable, read_model_file
from .base.registry import MODEL_HOMES, restore
from .errors import FastBayesError, InputError
lazy from .base.classifier import Classifier
lazy from .network import formats
lazy from .network.model import Network, network_from
lazy from .regression.model import LinearRegression

_SIGNS_OF_DAMAGE = (
    Damaged,
    FastBayesError,
    zipfile.BadZipFile,
    pa.ArrowException,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    OSError,
    RuntimeError,
    StopIteration,
    TypeError,
    ValueError,
)


@overload
def load(path: PathLike, *, encoding: str | None = None) -> Classifier | LinearRegression | Network: ...
@overload
def load[Model: Saveable](path: PathLike, kind: type[Model], *, encoding: str | None = None) -> Model: ...
def load(path: PathLike, kind: type[Saveable] | None = None, *, encoding: str | None = None) -> Saveable:
    """Open a model file or a network file. It is checked throughout, and nothing in it is run.

    Parameters
    ----------
    path : str or path
        A file that `save` wrote, or a network in one of the formats that its extension names.
    kind : class, optional
        The class of model that the file must hold. An editor then knows the result's methods.
    encoding : str, optional
        The encoding of a network file that is not UTF-8, and does not say what it is.

    Returns
    -------
    Classifier, LinearRegression or Network
        The model, as it was saved.

    Examples
    --------
    >>> import fastbayes as fb
    >>> fb.NaiveBayes().fit({"sky": ["sun", "rain"], "play": ["yes", "no"]}, "play").save("play.fbm")
    >>> fb.load("play.fbm", fb.NaiveBayes).predict({"sky": "sun"}).tolist()
    ['yes']
    """
    model = _open(path, encoding)
    if kind is not None and not isinstance(model, kind):
        raise InputError(f"{path} holds a model of the class {type(model).__name__}, not {kind.__name__}.")
    return model


def _open(path: PathLike, encoding: str | None) -> Saveable:
    has_our_extension = Path(path).suffix.lower() == ".fbm"
    try:
        network = None if has_our_extension else _open_network_file(path, encoding)
        if network is not None:
            return network
        file = read_model_file(path)
    except FileNotFoundError:
        raise InputError(f"There is no file {path}.") from None
    except (IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except FastBayesError:
        raise
    except _SIGNS_OF_DAMAGE as error:
        hint = "" if has_our_extension else " A network file needs its format's extension."
        raise InputError(f"{path} is not a fastbayes model, or it is cut off or damaged: {error}.{hint}") from error

    if not isinstance(file.kind, str) or file.kind not in MODEL_HOMES:
        raise InputError(f"{path} holds a kind of model that this version does not know. Upgrade fastbayes.")
    try:
        return restore(file)
    except _SIGNS_OF_DAMAGE as error:
        raise InputError(f"The model file {path} is damaged: {str(error).removesuffix('.')}.") from error


def _open_network_file(path: PathLike, encoding: str | None) -> Saveable | None:

    if not formats.is_network_file(path):
        return None
    return network_from(formats.read_network(path, encoding))

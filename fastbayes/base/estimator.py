"""The base of models that learn from a table."""

import functools
import inspect
import sys
from typing import Any, NamedTuple, Self

from ..atomic_write import PathLike
from ..errors import InputError, quote, suggest
from .model_files import write_archive


class NotFittedError(InputError, AttributeError):
    """Also an AttributeError, so that `hasattr(model, "classes_")` is false before a fit."""


@functools.cache
def _also(other: type[Exception] | None) -> type[NotFittedError]:
    """Where scikit-learn is in use, code expects its error."""
    return type("NotFittedError", (NotFittedError, other), {}) if other else NotFittedError


class Training(NamedTuple):
    """What a model was fitted on."""

    rows: int
    unlabelled: int  # further rows, left out for having no target
    missing: dict[str, int]  # by column, where there were any


class Estimator:
    """Its constructor only stores its arguments, which are checked when it is fitted."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in inspect.signature(type(self)).parameters}

    def set_params(self, **parameters: Any) -> Self:
        """Change the constructor's arguments. They take effect at the next fit."""
        for name in parameters.keys() - (known := self.get_params()).keys():
            raise InputError(f"{type(self).__name__} has no parameter {quote(name)}. {suggest(name, known)}")
        vars(self).update(parameters)
        return self

    def __repr__(self) -> str:
        defaults = inspect.signature(type(self)).parameters
        given = {name: repr(value) for name, value in self.get_params().items()}
        shown = [f"{name}={text}" for name, text in given.items() if text != repr(defaults[name].default)]
        return f"{type(self).__name__}({', '.join(shown)})"

    def save(self, path: PathLike) -> None:
        """Write a model file, which `fastbayes.load` opens."""
        write_archive(path, type(self).__name__, self._content())

    def _content(self) -> dict[str, Any]:
        raise NotImplementedError

    def _refuse_unfitted(self) -> NotFittedError:
        theirs = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", None)
        return _also(theirs)(f"This {type(self).__name__} is not fitted yet. Call fit first.")

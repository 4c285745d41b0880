"""The base of models that learn from a table."""

import functools
import inspect
import sys
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Self

from ..errors import InputError, quote, suggest
from .model_files import Saveable


class NotFittedError(InputError, AttributeError):
    """A model was used before it was fitted.

    It is also an AttributeError, so that ``hasattr(model, "classes_")`` is false before a fit. Where scikit-learn
    is in use, it is also that library's error of this name.
    """

    def __reduce__(self) -> tuple[Any, ...]:
        return _not_fitted, self.args


def _not_fitted(message: str) -> NotFittedError:
    theirs = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", None)
    return NotFittedError(message) if theirs is None else _joined_with(theirs)(message)


@functools.cache
def _joined_with(theirs: type[Exception]) -> type[NotFittedError]:
    return type("NotFittedError", (NotFittedError, theirs), {"__module__": __name__})


@functools.cache
def _parameters_of(constructor: Callable[..., None]) -> Mapping[str, inspect.Parameter]:
    parameters = inspect.signature(constructor).parameters.values()
    return {parameter.name: parameter for parameter in parameters if _is_named_argument(parameter)}


def _is_named_argument(parameter: inspect.Parameter) -> bool:
    return parameter.name != "self" and parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)


class Estimator(Saveable):
    """Its constructor only stores its arguments, which are checked when it is fitted."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments.

        Parameters
        ----------
        deep : bool
            It has no effect, and is there for scikit-learn.

        Returns
        -------
        dict
            Each argument, by name.

        Examples
        --------
        >>> import fastbayes as fb
        >>> fb.NaiveBayes(alpha=0.5).get_params()["alpha"]
        0.5
        """
        return {name: getattr(self, name) for name in _parameters_of(type(self).__init__)}

    def set_params(self, **parameters: object) -> Self:
        """Change the constructor's arguments. They take effect at the next fit.

        Parameters
        ----------
        **parameters
            Any of the constructor's arguments.

        Returns
        -------
        self

        Examples
        --------
        >>> import fastbayes as fb
        >>> fb.NaiveBayes().set_params(alpha=0.5)
        NaiveBayes(alpha=0.5)
        """
        known = _parameters_of(type(self).__init__)
        for name in parameters:
            if name not in known:
                raise InputError(f"{type(self).__name__} has no parameter {quote(name)}. {suggest(name, known)}")
        vars(self).update(parameters)
        return self

    def __repr__(self) -> str:
        defaults = _parameters_of(type(self).__init__)
        given = {name: repr(value) for name, value in self.get_params().items()}
        shown = [f"{name}={text}" for name, text in given.items() if text != repr(defaults[name].default)]
        return f"{type(self).__name__}({', '.join(shown)})"

    def _unfitted_twin(self) -> Self:
        """With copies of the arguments, which later changes to this model or to the user's lists do not reach."""
        return type(self)(**{name: _copied(value) for name, value in self.get_params().items()})

    def _refuse_unfitted(self) -> NotFittedError:
        return _not_fitted(f"This {type(self).__name__} is not fitted yet. Call fit first.")


def _copied(argument: Any) -> Any:
    if argument is None or isinstance(argument, str | int | float | bytes):
        return argument
    if isinstance(argument, Mapping):
        return {key: _copied(value) for key, value in argument.items()}
    if hasattr(argument, "shape") and hasattr(argument, "copy"):
        return argument.copy()
    if isinstance(argument, Iterable):
        return [_copied(value) for value in argument]
    return argument

"""A regression's arguments, and their checks."""

from typing import Literal, NamedTuple, get_args

from ..arguments import check_choice, check_share, items_of
from ..errors import InputError, quote
from ..features.kinds import ColumnOptions
from ..tables.types import ByColumn, ColumnKey

Loss = Literal["squared", "absolute"]
RegressionKind = Literal["categorical", "number", "date"]
RegressionKinds = ByColumn[RegressionKind]

_LOSSES = get_args(Loss)
_MEDIAN = 0.5


class RegressionOptions(NamedTuple):
    columns: ColumnOptions
    quantile: float | None  # none for squared error
    has_intercept: bool
    ridge: float


def check_loss(loss: object, quantile: object, ridge: float) -> float | None:
    """Returns the quantile, or None for squared error."""
    is_squared = check_choice(loss, "The loss", _LOSSES) == "squared"
    if (is_squared and quantile is not None) or (not is_squared and ridge):
        raise InputError("A quantile belongs to the loss 'absolute', and ridge to the loss 'squared'.")
    if is_squared:
        return None
    return _MEDIAN if quantile is None else check_share(quantile, "The quantile")


def check_regression_kinds(kinds: object) -> dict[ColumnKey, str]:
    return {
        name: check_choice(kind, f"The kind of {quote(name)}", get_args(RegressionKind))
        for name, kind in items_of(kinds, "kinds")
    }

"""A regression's arguments, and their checks."""

from numbers import Integral
from typing import Literal, NamedTuple, get_args

from ..arguments import as_list, check_amount, check_choice, check_share, items_of
from ..errors import InputError, quote
from ..features.kinds import NUMBER, ColumnOptions
from ..tables.types import ByColumn, ColumnKey

Loss = Literal["squared", "absolute"]
GapRule = Literal["impute", "drop"]
StandardErrors = Literal["classical", "robust"]
Ridge = float | Literal["auto"]
RegressionKind = Literal["categorical", "number", "date"]
RegressionKinds = ByColumn[RegressionKind]

GAP_RULES = get_args(GapRule)
STANDARD_ERRORS = get_args(StandardErrors)
_LOSSES = get_args(Loss)
_MEDIAN = 0.5


class RegressionOptions(NamedTuple):
    columns: ColumnOptions
    quantile: float | None  # none for squared error
    has_intercept: bool
    ridge: Ridge
    missing: GapRule
    log_target: bool
    is_robust: bool  # also with clusters
    cluster: ColumnKey | None

    @property
    def takes_one_pass(self) -> bool:
        return self.quantile is None and not self.is_robust


def check_ridge(ridge: object) -> Ridge:
    if not isinstance(ridge, str):
        return check_amount(ridge, "ridge")
    if ridge != "auto":
        raise InputError(f"ridge must be 'auto' or a finite number, zero or more, not {quote(ridge)}.")
    return "auto"


def check_cluster(cluster: ColumnKey | None) -> ColumnKey | None:
    if cluster is not None and not isinstance(cluster, str | Integral):
        raise InputError(f"cluster must be the name or the position of one column, not {quote(cluster)}.")
    return cluster


def check_loss(loss: object, quantile: object, ridge: Ridge) -> float | None:
    """Returns the quantile, or None for squared error."""
    is_squared = check_choice(loss, "The loss", _LOSSES) == "squared"
    if (is_squared and quantile is not None) or (not is_squared and ridge):
        raise InputError("A quantile belongs to the loss 'absolute', and ridge to the loss 'squared'.")
    if is_squared:
        return None
    return _MEDIAN if quantile is None else check_share(quantile, "The quantile")


def check_columns(kinds: object, ignore: object, cluster: ColumnKey | None) -> ColumnOptions:
    """The column of the clusters is an input only if it is given a kind."""
    checked: dict[ColumnKey, str] = {
        name: check_choice(kind, f"The kind of {quote(name)}", get_args(RegressionKind))
        for name, kind in items_of(kinds, "kinds")
    }
    only_clusters = [] if cluster is None or cluster in checked else [cluster]
    return ColumnOptions(NUMBER, checked, [*as_list(ignore), *only_clusters])

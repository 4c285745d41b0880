"""A neural tree's arguments, checked."""

from collections.abc import Mapping
from typing import Literal, NamedTuple

from ...arguments import (
    as_list,
    check_amount,
    check_choice,
    check_count,
    check_flag,
    check_share,
    check_share_up_to_all,
    items_of,
    key_for,
)
from ...base.scoring_pass import check_unseen_rule
from ...errors import InputError
from ...features.discrete import discrete_options
from ...features.kinds import QUANTILE, ColumnOptions
from ...tables.types import ColumnKey
from .coding import ValueCodes
from .growing import GrowthLimits
from .training import Recipe
from .tree import MOST_DEPTH

TreeMethod = Literal["default", "original"]

_THRESHOLDS = 512  # the candidates for a number
_MOST_NETWORKS = 1000
_MOST_UNITS = 4096
_MOST_RATE = 100
_MOST_COUNT = 10**9
# For the arguments that are None.
_DEFAULTS: dict[TreeMethod, dict[str, object]] = {
    "default": {"networks": 5, "derivative_penalty": 0.005, "min_rows": 2, "prune": True},
    "original": {"networks": 1, "derivative_penalty": 0.05, "min_rows": 1, "prune": False},
}


class TreeOptions(NamedTuple):
    is_original: bool
    seed: int
    columns: ColumnOptions
    codes: Mapping[ColumnKey, ValueCodes]
    recipe: Recipe
    limits: GrowthLimits
    prune: bool


def check_options(given: Mapping[str, object]) -> TreeOptions:
    """From all the arguments of the classifier's constructor."""
    method = check_choice(given["method"], "The method", list(_DEFAULTS))
    is_original = method == "original"
    arguments = dict(given)
    for name, default in _DEFAULTS[method].items():
        if arguments[name] is None:
            arguments[name] = default

    check_unseen_rule(arguments["unseen"])
    codes = dict(items_of(arguments["codes"], "codes"))
    if codes and not is_original:
        raise InputError("codes belong to the method 'original'. The default needs no order of values.")
    columns = discrete_options(arguments["kinds"], _THRESHOLDS, arguments["ignore"])
    return TreeOptions(
        is_original=is_original,
        seed=key_for(arguments["seed"]),
        columns=columns._replace(binning=QUANTILE),
        codes=codes,
        recipe=_check_recipe(arguments, is_original),
        limits=_check_limits(arguments),
        prune=check_flag(arguments["prune"], "prune"),
    )


def _check_recipe(arguments: Mapping[str, object], is_original: bool) -> Recipe:
    hidden = as_list(arguments["hidden"])
    if not hidden:
        raise InputError("hidden must give the units of at least one layer.")
    return Recipe(
        networks=check_count(arguments["networks"], "networks", 1, _MOST_NETWORKS),
        hidden=tuple(check_count(units, "Each of hidden", 1, _MOST_UNITS) for units in hidden),
        weight_penalty=check_amount(arguments["weight_penalty"], "weight_penalty"),
        derivative_penalty=check_amount(arguments["derivative_penalty"], "derivative_penalty"),
        learning_rate=check_share(arguments["learning_rate"], "learning_rate", _MOST_RATE),
        max_steps=check_count(arguments["max_steps"], "max_steps", 1, _MOST_COUNT),
        is_focused=not is_original,
    )


def _check_limits(arguments: Mapping[str, object]) -> GrowthLimits:
    max_leaves = arguments["max_leaves"]
    return GrowthLimits(
        accuracy=check_share_up_to_all(arguments["accuracy"], "accuracy"),
        max_depth=check_count(arguments["max_depth"], "max_depth", 1, MOST_DEPTH),
        min_rows=check_count(arguments["min_rows"], "min_rows", 1, _MOST_COUNT),
        max_leaves=None if max_leaves is None else check_count(max_leaves, "max_leaves", 1, _MOST_COUNT),
    )

"""A tree in words: one rule for each leaf."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING, UNKNOWN

from ...tables.states import Bins, States
from ...tables.types import Label
from .tree import Condition, Node, leaves

_ALWAYS_LISTED = 3  # so many allowed values are named, even if fewer are excluded
_UNSEEN = "(unseen)"
_LIKE_SYNTAX = re.compile(r"""^$|^[\s('"]|\s$|[,{}\n]| (and|or|then) |^missing$""")


class Rule(NamedTuple):
    """One leaf of a neural tree. It prints as a sentence.

    Attributes
    ----------
    conditions : list of str
        What a row must meet, with one condition for each attribute.
    prediction : class
        The leaf's most probable class.
    support : float
        The number of training rows that meet the conditions, or their weight.
    confidence : float
        The share of those rows that have the predicted class.
    """

    conditions: list[str]
    prediction: Label
    support: float
    confidence: float

    def __str__(self) -> str:
        premise = f"if {' and '.join(self.conditions)} then" if self.conditions else "always"
        confidence = write_confidence(self.confidence, decimals=0)
        return f"{premise} {self.prediction} (support {self.support:,.10g}, confidence {confidence})"


def write_confidence(confidence: float, decimals: int) -> str:
    """As a percentage, which is 100% only for a rule without exceptions."""
    highest = 1 if confidence == 1 else 1 - 0.01 / 10**decimals
    return f"{min(confidence, highest):.{decimals}%}"


def read_rules(root: Node, attributes: Mapping[str, States], classes: States) -> list[Rule]:
    names = list(attributes)
    rules = []
    for leaf in leaves(root):
        conditions = []
        for attribute, condition in leaf.conditions.items():
            name = names[attribute]
            conditions.append(_describe_condition(name, attributes[name], condition))
        label = int(leaf.probabilities.argmax())
        support = float(leaf.node.counts.sum())
        confidence = float(leaf.node.counts[label]) / support
        rules.append(Rule(conditions, classes.values[label], support, confidence))
    return rules


def _describe_condition(name: str, states: States, condition: Condition) -> str:
    presence = _presence(condition)
    if presence is not None:
        return f"{name} is {presence}"
    if isinstance(states, Bins):
        text = _describe_interval(name, *_interval(states, condition))
    else:
        operator, values = _membership(states, condition)
        text = f"{name} {operator} {values}"
    if condition.had_gaps and condition.allowed[MISSING]:
        return f"({text} or missing)"
    return text


def _presence(condition: Condition) -> str | None:
    """For a condition that only asks whether there is a value."""
    is_allowed = condition.allowed[FIRST_CODE:]
    if not is_allowed.any():
        return "missing"
    return "not missing" if is_allowed.all() else None


def _describe_interval(name: str, low: str | None, high: str | None) -> str:
    if low is None:
        return f"{name} <= {high}"
    if high is None:
        return f"{name} > {low}"
    return f"{low} < {name} <= {high}"


def describe_branch(states: States, condition: Condition) -> str:
    """Briefly, without the attribute's name."""
    presence = _presence(condition)
    if presence is not None:
        return presence
    text = _describe_values(states, condition)
    return f"{text} or missing" if condition.had_gaps and condition.allowed[MISSING] else text


def _describe_values(states: States, condition: Condition) -> str:
    if not isinstance(states, Bins):
        operator, values = _membership(states, condition)
        return values if operator == "=" else f"{operator} {values}"
    low, high = _interval(states, condition)
    if low is None:
        return f"<= {high}"
    if high is None:
        return f"> {low}"
    return f"{low} to {high}"


def _interval(bins: Bins, condition: Condition) -> tuple[str | None, str | None]:
    """The cuts below and above the allowed bins, or None at an open end."""
    allowed = np.flatnonzero(condition.allowed[FIRST_CODE:])
    first = allowed[0]
    last = allowed[-1]
    low = bins.written_cuts[first - 1] if first > 0 else None
    high = bins.written_cuts[last] if last < len(bins.cuts) else None
    return low, high


def _membership(states: States, condition: Condition) -> tuple[str, str]:
    """An operator and its values. It names the excluded ones where that is shorter."""
    is_allowed = condition.allowed[FIRST_CODE:]
    allowed = np.flatnonzero(is_allowed).tolist()
    excluded = np.flatnonzero(~is_allowed).tolist()
    is_negated = len(allowed) > max(_ALWAYS_LISTED, len(excluded))
    named = [_write_value(states.values[state]) for state in (excluded if is_negated else allowed)]
    if is_negated and not condition.allowed[UNKNOWN]:
        named.append(_UNSEEN)
    values = ", ".join(named)
    if len(named) == 1:
        return "!=" if is_negated else "=", values
    return "not in" if is_negated else "in", f"{{{values}}}"


def _write_value(value: object) -> str:
    """In quotes, if it could be taken for part of the rule's own wording."""
    text = str(value)
    return repr(text) if _LIKE_SYNTAX.search(text) else text

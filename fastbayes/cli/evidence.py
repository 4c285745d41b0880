"""Read the VARIABLE=STATE items of --evidence and --do."""

from collections.abc import Iterable

import click

from ..errors import InputError, quote
lazy from ..network.definition import Definition
lazy from ..network.model import Network, definition_of
lazy from ..tables.types import Label

TypedEvidence = dict[str, "Label | dict[Label, float]"]  # by variable, a state or the likelihoods of some states


def read_states(network: Network, items: Iterable[str]) -> TypedEvidence:
    """Names and states may hold equals signs and colons, as in CO2=>=7.5. They are respelled as in the network."""

    definition = definition_of(network)
    by_variable: dict[str, dict[Label, float]] = {}
    for item in items:
        typed_name, text = _split(definition, item)
        variable = definition.number(typed_name)
        state, likelihood = _state_and_likelihood(definition, variable, text)
        name = definition.names[variable]
        by_variable.setdefault(name, {})[network.states[name][state]] = likelihood

    evidence: TypedEvidence = {}
    for name, likelihoods in by_variable.items():
        is_one_state = list(likelihoods.values()) == [1.0]
        evidence[name] = next(iter(likelihoods)) if is_one_state else likelihoods
    return evidence


def _split(definition: Definition, item: str) -> tuple[str, str]:
    """At the first equals sign that ends a variable's name or, if none does, at the first of all."""
    signs = [position for position, character in enumerate(item) if character == "="]
    if not signs:
        raise click.BadParameter(f"{quote(item)} should have the form VARIABLE=STATE.")
    after_names = [sign for sign in signs if definition.matcher.find(item[:sign]) is not None]
    sign = (after_names or signs)[0]
    return item[:sign], item[sign + 1 :]


def _state_and_likelihood(definition: Definition, variable: int, text: str) -> tuple[int, float]:
    """The text is read as STATE:LIKELIHOOD only if the whole of it is no state."""
    try:
        return definition.state(variable, text), 1.0
    except InputError:
        state, colon, likelihood = text.rpartition(":")
        if not colon or not _is_number(likelihood):
            raise
    return definition.state(variable, state), float(likelihood)


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True

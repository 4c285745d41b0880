"""GeNIe's XDSL: plain, deterministic and noisy-max nodes."""

import math
from xml.etree.ElementTree import Element

import numpy as np

from fastbayes_kernels.arrays import Floats

from ...errors import InputError, quote
from ..definition import Definition
from ..validation import ROUNDING
from .draft import Draft, parse_numbers
from .labels import as_text
from .markup import only_text, parse_xml, texts

_LABEL = "fastbayes_label"  # a property that holds the label for which an id stands


def read(content: bytes, encoding: str | None) -> Definition:
    document = parse_xml(content, encoding, "smile")
    if document.find("dynamic") is not None:
        raise InputError("It is a dynamic network, which is not supported. Unroll it in GeNIe first.")
    # aGrUM lists tables with the first parent changing fastest, against the format.
    by_agrum = any(genie.get("app", "").startswith("aGrUM") for genie in document.findall("extensions/genie"))
    nodes = {node: _labels(node).get("", node.get("id", "")) for node in document.findall("nodes/*")}
    names = {node.get("id"): name for node, name in nodes.items()}
    draft = Draft()
    for node, name in nodes.items():
        if node.tag not in ("cpt", "deterministic", "noisymax"):
            raise InputError(f"Node {quote(name)} has the kind {quote(node.tag)}, which is not supported.")
        labels = _labels(node)
        draft.declare(name, [labels.get(f"_{state}", state) for state in _state_ids(node)])
    for node, name in nodes.items():
        parents = [names.get(parent, parent) for parent in " ".join(texts(node, "parents")).split()]
        shape = draft.begin_table(name, parents)
        if node.tag == "cpt":
            numbers = parse_numbers(only_text(node, "probabilities", quote(name)), name)
        elif node.tag == "deterministic":
            numbers = _deterministic(node, name, _state_ids(node), shape)
        else:
            numbers = _noisy_max(node, name, shape)
        draft.fill_table(name, shape, numbers.ravel(), first_fastest=by_agrum and node.tag == "cpt")
    return draft.finish()


def _state_ids(node: Element) -> list[str]:
    return [state.get("id", "") for state in node.findall("state")]


def _labels(node: Element) -> dict[str, str]:
    """The node's own label under "", and that of a state under an underscore and its id."""
    properties = {own.get("id", ""): own.text or "" for own in node.findall("property")}
    return {key.removeprefix(_LABEL): label for key, label in properties.items() if key.startswith(_LABEL)}


def _deterministic(node: Element, name: str, states: list[str], shape: tuple[int, ...]) -> Floats:
    results, places = only_text(node, "resultingstates", quote(name)).split(), {s: at for at, s in enumerate(states)}
    if len(results) != math.prod(shape[:-1]) or not places.keys() >= set(results):
        raise InputError(f"Node {quote(name)} needs one of its states for each configuration of its parents.")
    return 1.0 * (np.array([places[result] for result in results])[:, None] == np.arange(len(states)))


def _noisy_max(node: Element, name: str, shape: tuple[int, ...]) -> Floats:
    """Each parent, and the leak, proposes a state, and the earliest wins.

    There is a row of parameters for each state of each parent, in the order of its strengths, and then the leak's.
    """
    *sizes, size = shape
    strengths = parse_numbers(" ".join(texts(node, "strengths")), name)
    parameters = parse_numbers(only_text(node, "parameters", quote(name)), name)
    if len(strengths) != sum(sizes) or len(parameters) != (sum(sizes) + 1) * size:
        raise InputError(f"Node {quote(name)} has the wrong number of strengths or parameters.")
    rows = parameters.reshape(-1, size)
    if not (((rows >= 0) & (rows <= 1 + ROUNDING)).all() and (abs(rows.sum(axis=1) - 1) <= ROUNDING).all()):
        raise InputError(f"Each row of the parameters of {quote(name)} must be probabilities that sum to one.")
    tails = rows[:, ::-1].cumsum(axis=1)[:, ::-1]  # the chance of proposing this state or a later one
    tails, first = tails / tails[:, :1], 0
    table = tails[-1]
    for states in sizes:
        order = strengths[first : first + states]
        if sorted(order) != list(range(states)):
            raise InputError(f"The strengths of {quote(name)} must list each state of each parent once.")
        table, first = table[..., None, :] * tails[first + order.argsort()], first + states
    return abs(np.diff(table, append=0.0))


def write(definition: Definition) -> str:
    variables = {own.name: own for own in as_text(definition, "XDSL", r"\w+", r"\w+")}
    node_ids = _legal_ids(list(variables))
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<smile version="1.0" id="unknown" numsamples="10000">',
        "<nodes>",
    ]
    for name, states, parents, rows in map(variables.__getitem__, definition.names):  # GeNIe needs parents first
        state_ids = _legal_ids(states)
        lines.append(f'  <cpt id="{node_ids[name]}">')
        lines += [f'    <state id="{state_id}" />' for state_id in state_ids.values()]
        if parents:
            lines.append(f"    <parents>{' '.join(node_ids[parent] for parent in parents)}</parents>")
        lines.append(f"    <probabilities>{' '.join(map(' '.join, rows))}</probabilities>")
        labels = {} if node_ids[name] == name else {"": name}
        labels |= {f"_{state_id}": state for state, state_id in state_ids.items() if state_id != state}
        lines += [f'    <property id="{_LABEL}{key}">{label}</property>' for key, label in labels.items()]
        lines.append("  </cpt>")
    return "\n".join([*lines, "</nodes>", "</smile>", ""])


def _legal_ids(labels: list[str]) -> dict[str, str]:
    """An id must begin with a letter, so 1st becomes x1st."""
    prefix = "x"
    others = [label for label in labels if not label[0].isalpha()]
    while not set(labels).isdisjoint(prefix + label for label in others):
        prefix += "x"
    return {label: label if label[0].isalpha() else prefix + label for label in labels}

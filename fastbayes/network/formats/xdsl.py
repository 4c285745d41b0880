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


def read(content: bytes, encoding: str | None) -> Definition:
    document, draft = parse_xml(content, encoding, "smile"), Draft()
    nodes = {node: node.get("id", "") for node in document.findall("nodes/*")}
    if document.find("dynamic") is not None:
        raise InputError("It is a dynamic network, which is not supported. Unroll it in GeNIe first.")
    for node, name in nodes.items():
        if node.tag not in ("cpt", "deterministic", "noisymax"):
            raise InputError(f"Node {quote(name)} has the kind {quote(node.tag)}, which is not supported.")
        draft.declare(name, [state.get("id", "") for state in node.findall("state")])
    for node, name in nodes.items():
        shape = draft.begin_table(name, " ".join(texts(node, "parents")).split())
        if node.tag == "cpt":
            numbers = parse_numbers(only_text(node, "probabilities", quote(name)), name)
        elif node.tag == "deterministic":
            numbers = _deterministic(node, name, draft.states[name], shape)
        else:
            numbers = _noisy_max(node, name, shape)
        draft.fill_table(name, shape, numbers.ravel())
    return draft.finish()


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
    lines = [
        '<?xml version="1.0" encoding="UTF-8"?>',
        '<smile version="1.0" id="unknown" numsamples="10000">',
        "<nodes>",
    ]
    for name, states, parents, rows in map(variables.__getitem__, definition.names):  # GeNIe needs parents first
        lines += [f'  <cpt id="{name}">', *(f'    <state id="{state}" />' for state in states)]
        lines += [f"    <parents>{' '.join(parents)}</parents>"] * bool(parents)
        lines += [f"    <probabilities>{' '.join(map(' '.join, rows))}</probabilities>", "  </cpt>"]
    return "\n".join([*lines, "</nodes>", "</smile>", ""])

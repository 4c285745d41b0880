"""The Bayesian Interchange Format, in the dialects of JavaBayes, bnlearn, aGrUM and pgmpy."""

import math
import re
from collections.abc import Container
from itertools import product

import numpy as np

from fastbayes_kernels.arrays import Floats

from ...errors import InputError, quote, suggest
from ...tables.matching import Matcher
from ..definition import Definition
from ..validation import describe_row
from .draft import Draft, parse_numbers
from .labels import as_text
from .scanner import Scanner, pattern

_STRING = r'"[^"\n]*+"'
_COMMENT = r"/(?<!:/)/[^\n]*|/\*.*?(?:\*/|\Z)"  # an address in a property is no comment
_TEXT = rf'((?:[^"{{}};]++|{_STRING})*+)'
_BLOCK = pattern(rf"(network|variable|probability)\b{_TEXT}\{{")
_END = pattern(r"\}(?:\s*+;)?")
_PROPERTY = pattern(r'property\b(?:[^";]++|"[^"]*+")*+;')
_TYPE = pattern(rf"type\s++discrete\s*+\[\s*+(\d{{1,9}})\s*+\]\s*+\{{{_TEXT}\}}\s*+;")
_ENTRY = pattern(rf'(?:\(((?:[^"();]++|{_STRING}|\([^();]*+\))*+)\)|(table|default)\b)([^;{{}}()]*+);')
_PLAIN_ROW = re.compile(r"\(([^()]*+)\)\s*+(\d[^;(]*+);")
_BLOCK_BODY = pattern(rf'(?:property\b(?:[^";]++|"[^"]*+")*+;|(?-i:[^"{{}}pP]++)|p|{_STRING})*+\}}(?:\s*+;)?')
_HEADER = re.compile(rf'\s*+\(((?:[^"|]|{_STRING})*?)(?:\|(.*))?\)\s*', re.DOTALL)
_BARE = re.compile(r"(?!.*(//|/\*))[^\s,;(){}\[\]|\"]+")


def _labels(text: str, whole: Container[str] = ()) -> list[str]:
    """Labels are separated by commas or, where there is none, by spaces. One in `whole` may hold spaces."""
    if '"' in text:
        return [quoted or bare.strip() for quoted, bare in re.findall(r'"([^"]*)"|([^",\s][^",]*)', text)]
    if "," in text or text.strip() in whole:
        return [label for part in text.split(",") if (label := part.strip())]
    return text.split()


def read(text: str) -> Definition:
    scanner, draft, tables = Scanner(text, _STRING, _COMMENT), Draft(), []
    with scanner.naming_lines():
        while not scanner.at_end():
            if not (block := scanner.take(_BLOCK)):
                raise scanner.refuse("a network, variable or probability block")
            if block[1].lower() == "variable":
                _read_variable(scanner, draft, block[2].strip().removeprefix('"').removesuffix('"'))
                continue
            if block[1].lower() == "probability":  # read later, since its variables may be declared after it
                tables.append(block)
            if not scanner.take(_BLOCK_BODY):
                raise InputError("This block is never closed. The file may be cut off.")
        for block in tables:
            scanner.start, scanner.place = block.span()
            _read_table(scanner, draft, block[2])
    return draft.finish()


def _read_variable(scanner: Scanner, draft: Draft, name: str) -> None:
    while not scanner.take(_END):
        if declared := scanner.take(_TYPE):
            count = int(declared[1])
            states = _labels(declared[2], [declared[2].strip()] if count == 1 else ())
            if len(states) != count:
                raise InputError(f"Variable {quote(name)} declares {count} states, but lists {len(states)}.")
            draft.declare(name, states)
        elif not scanner.take(_PROPERTY):
            raise scanner.refuse(f"a discrete type or a property of {quote(name)}")


def _read_table(scanner: Scanner, draft: Draft, header: str) -> None:
    if not (parts := _HEADER.fullmatch(header)) or not (family := _labels(parts[1], draft.states)):
        raise InputError(f"Expected a variable and its parents in brackets, but found {quote(header.strip())}.")
    if parts[2] is not None and len(family) > 1:
        raise InputError(f"A joint table of {quote(family)} is not supported.")
    name, *parents = family + _labels(parts[2] or "", draft.states)
    shape, block_start = draft.begin_table(name, parents), scanner.start
    if (table := _plain_table(scanner, [draft.states[parent] for parent in parents], shape)) is not None:
        draft.fill_table(name, shape, table.ravel())
        return
    matchers, size, count = [Matcher(draft.states[parent]) for parent in parents], shape[-1], math.prod(shape[:-1])
    rows: dict[int, list[str]] = {}  # the default is row -1
    while True:
        if not (entry := scanner.take(_ENTRY)):
            if scanner.take(_END):
                break
            if not scanner.take(_PROPERTY):
                raise scanner.refuse(f"a row of the table of {quote(name)}")
            continue
        labels, keyword, numbers = entry.groups()
        words = numbers.replace(",", " ").split()
        if keyword and keyword.lower() == "table":  # here the variable's own state changes slowest
            if len(words) != size * count or rows.keys() - {-1}:
                fault = "repeats earlier rows" if rows else f"has {len(words):,} numbers, not {size * count:,}"
                raise InputError(f"The table of {quote(name)} {fault}.")
            rows |= {row: words[row::count] for row in range(count)}
            continue
        row = -1 if keyword else _find_row(labels, parents, matchers)
        if row in rows or len(words) != size:
            which = "default" if keyword else f"({labels.strip()})"
            fault = "is repeated" if row in rows else f"has {len(words)} numbers, not {size}"
            raise InputError(f"The row {which} of {quote(name)} {fault}.")
        rows[row] = words
    scanner.start, default = block_start, rows.pop(-1, None)
    if default is None and len(rows) < count:
        absent = describe_row(parents, draft.states, next(row for row in range(count) if row not in rows))
        raise InputError(f"The table of {quote(name)} has no row{f' for {absent}' if parents else ''}.")
    table = np.empty((count, size))
    if default is not None:
        table[:] = parse_numbers(" ".join(default), name)
    table[list(rows)] = parse_numbers(" ".join(map(" ".join, rows.values())), name).reshape(-1, size)
    draft.fill_table(name, shape, table.ravel())


def _plain_table(scanner: Scanner, states: list[list[str]], shape: tuple[int, ...]) -> Floats | None:
    """Most blocks hold nothing but each row once, with commas. They are read whole, several times faster."""
    body = scanner.text[scanner.place : scanner.text.find("}", scanner.place)]
    if body.count(";") != math.prod(shape[:-1]) or '"' in body:
        return None
    pieces = _PLAIN_ROW.split(body)
    rows = dict(zip(pieces[1::3], pieces[2::3]))
    if len(rows) != math.prod(shape[:-1]) or "".join(pieces[::3]).strip():
        return None
    try:
        table = np.loadtxt(
            [rows.pop(", ".join(given)) for given in product(*states)], delimiter=",", comments=None, ndmin=2
        )
    except (KeyError, ValueError):
        return None
    return table if table.shape[1] == shape[-1] else None


def _find_row(text: str, parents: list[str], matchers: list[Matcher]) -> int:
    labels, row = _labels(text, matchers[0].exact if len(parents) == 1 else ()), 0
    if len(labels) != len(parents):
        raise InputError(f"The row {quote(text)} names {len(labels)} states for {len(parents)} parents.")
    for parent, matcher, label in zip(parents, matchers, labels):
        if (state := matcher.find(label)) is None:
            raise InputError(f"Variable {quote(parent)} has no state {quote(label)}. {suggest(label, matcher.known)}")
        row = row * len(matcher.known) + state
    return row


def write(definition: Definition) -> str:
    def listed(labels: list[str] | tuple[str, ...]) -> str:
        return ", ".join(label if _BARE.fullmatch(label) else f'"{label}"' for label in labels)

    allowed = r'[^"\r\n\0]+'
    variables = {own.name: own for own in as_text(definition, "BIF", allowed, allowed)}
    lines = ["network unknown {", "}"]
    for name, states, _, _ in variables.values():
        lines += [f"variable {listed([name])} {{", f"  type discrete [ {len(states)} ] {{ {listed(states)} }};", "}"]
    for name, _, parents, rows in variables.values():
        lines.append(f"probability ( {listed([name])}{' | ' * bool(parents)}{listed(parents)} ) {{")
        for given, row in zip(product(*(variables[parent].states for parent in parents)), rows):
            lines.append(f"  {f'({listed(given)})' if given else 'table'} {', '.join(row)};")
        lines.append("}")
    return "\n".join(lines) + "\n"

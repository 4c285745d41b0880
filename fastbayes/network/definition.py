"""A checked network, numbered and packed for the kernels."""

import math
from collections.abc import Mapping
from functools import cached_property
from itertools import accumulate, chain
from numbers import Real
from typing import Any

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats, Integers
from fastbayes_kernels.inference.packed import MEMBER, NODE, Packed

from ..arguments import as_list
from ..errors import InputError, quote, suggest
from ..tables.cells import to_floats
from ..tables.matching import Matcher
from ..tables.states import Bins
from .graph import DAG, Names
from .validation import check_states, check_total, fill_table, table_shape


class Definition:
    """Immutable. Variables are numbered in `graph.order`, with parents first."""

    def __init__(
        self, states: Mapping[str, Any], parents: Mapping[str, Names] | DAG, tables: Mapping[str, Any]
    ) -> None:
        undecided, parents = (parents.undecided, parents.parents) if isinstance(parents, DAG) else ([], parents)
        for option, given in {"states": states, "parents": parents, "tables": tables}.items():
            if not isinstance(given, Mapping):
                raise InputError(f"{option} must be a dict by variable, not {quote(given)}.")
            for name in (name for name in given if name not in states):
                raise InputError(f"Variable {quote(name)} is in {option}, but has no states. {suggest(name, states)}")
        if not states:
            raise InputError("A network needs at least one variable.")
        self.graph = DAG({name: parents.get(name, ()) for name in states}, undecided)
        self.names = self.graph.order
        self.numbers = dict(zip(self.names, range(len(self.names))))
        self.states_by_name = checked = {name: check_states(name, own) for name, own in states.items()}
        shapes = [table_shape(name, self.graph.parents[name], checked) for name in self.names]
        self.states, self.sizes = [checked[name] for name in self.names], [shape[-1] for shape in shapes]
        check_total(len(shapes), entries := sum(map(math.prod, shapes)))
        values = {name: own.values for name, own in checked.items()}
        flat, nodes, first_state, start = np.empty(entries), [], 0, 0
        members: list[tuple[int, int]] = []
        self.tables: list[Floats] = []
        self.families = [[self.numbers[member] for member in (*self.graph.parents[name], name)] for name in self.names]
        for name, shape, family in zip(self.names, shapes, self.families):
            if name not in tables:
                raise InputError(f"Variable {quote(name)} has no table.")
            table = flat[start : start + math.prod(shape)].reshape(shape)
            fill_table(table, tables[name], name, self.graph.parents[name], values)
            table.flags.writeable = False
            self.tables.append(table)
            nodes.append((shape[-1], first_state, start, len(members), len(members) + len(family)))
            members += [(member, math.prod(shape[axis + 1 :])) for axis, member in enumerate(family)]
            first_state, start = first_state + shape[-1], start + table.size
        self.packed = Packed(np.array(nodes, NODE), np.array(members, MEMBER), flat)
        self.first_states = [*(node[1] for node in nodes), first_state]
        self.listed = [self.numbers[name] for name in self.graph.variables]  # in the user's order

    def __reduce__(self) -> tuple[Any, ...]:
        return Definition, (self.states_by_name, self.graph, dict(zip(self.names, self.tables)))

    @property
    def cuts(self) -> dict[str, Floats]:
        return {name: own.cuts.copy() for name, own in self.states_by_name.items() if isinstance(own, Bins)}

    @cached_property
    def in_logs(self) -> Packed:
        with np.errstate(divide="ignore"):
            return self.packed._replace(tables=np.log(self.packed.tables))

    @cached_property
    def links(self) -> Integers:
        """links[links[v] : links[v + 1]] holds pairs: a variable in whose table v is, and v's stride there."""
        pairs: list[list[int]] = [[] for _ in self.names]
        members = iter(self.packed.members.tolist())
        for variable, family in enumerate(self.families):
            for _, (member, stride) in zip(family, members):
                pairs[member] += variable, stride
        return np.array([*accumulate(map(len, pairs), initial=len(pairs) + 1), *chain(*pairs)])

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self.names)

    def number(self, name: Any) -> int:
        number = self.matcher.find(name) if isinstance(name, str | int) else None
        if number is None:
            raise InputError(f"The network has no variable {quote(name)}. {suggest(name, self.graph.variables)}")
        return number

    def numbers_of(self, names: Names) -> tuple[int, ...]:
        if isinstance(names, str):
            return (self.numbers[names] if names in self.numbers else self.number(names),)
        numbers = tuple(map(self.number, as_list(names)))
        if not numbers or len(set(numbers)) < len(numbers):
            raise InputError(f"Name one or more variables, each once, not {quote(names)}.")
        return numbers

    def state(self, variable: int, value: Any) -> int:
        states = self.states[variable]
        if isinstance(states, Bins) and (number := _as_number(value, states.dates)) is not None:
            return int(states.cuts.searchsorted(number))
        try:
            place = states.matcher.find(value)
        except TypeError:
            place = None
        if place is None:
            nearest = "Give a date as 2024-12-31." if getattr(states, "dates", False) else suggest(value, states.values)
            raise InputError(f"Variable {quote(self.names[variable])} has no state {quote(value)}. {nearest}")
        return place

    def with_ancestors(self, variables: Any) -> list[int]:
        """These variables and their ancestors, in order."""
        found = set(variables)
        for variable in range(max(found, default=-1), -1, -1):
            if variable in found:
                found.update(self.families[variable])
        return sorted(found)


def _as_number(value: Any, dates: bool) -> float | None:
    try:
        number = to_floats(pa.array([value])).item()
    except (pa.ArrowException, OverflowError):
        return None
    return number if math.isfinite(number) and not (dates and isinstance(value, Real)) else None

"""Fill a table's gaps for score search, by stochastic structural EM.

Scores compare families on the same rows, which gaps would prevent. So gaps are drawn from a network given the rest of
their rows, and the network is improved on the filled table, in turns.
"""

from collections.abc import Callable

import numpy as np

from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.structure.filling import redraw_gaps

from ....features.discrete import CodedRows
from ....statistics.labelling import UNWEIGHTED
from ....tables.states import States
from ...training import Prior
from ..families import FamilyCounter
from ..parameters import uniform_definition
from ..tabulating import Tabulator
from .rules import Parents, as_dag

_ROUNDS, _SWEEPS = 8, 3
_SLIGHT = Prior(0.05, None)


def complete(
    codes: np.ndarray,
    states: dict[str, States],
    start: Parents,
    improve: Callable[[Tabulator, Parents], Parents],
    generator: np.random.Generator,
) -> tuple[Tabulator, Parents]:
    names, sizes, filled, parents = list(states), list(map(len, states.values())), codes.copy(), start
    gaps = [np.flatnonzero(own == 0) for own in codes]
    for own, missing in zip(filled, gaps):
        own[missing] = generator.choice(own[own > 0] if own.any() else [FIRST_CODE], len(missing))
    for turn in range(_ROUNDS):
        definition = uniform_definition(states, as_dag(names, parents))
        counter = FamilyCounter(definition, [definition.numbers[name] for name in names])
        columns = np.argsort(counter.variables)
        for sweep in range(_SWEEPS):
            drawn = turn + sweep > 0
            tables = counter.estimate(counter.count(CodedRows(filled if drawn else codes, UNWEIGHTED), drawn), _SLIGHT)
            network = definition.packed._replace(tables=np.log(tables))
            for variable, column in enumerate(columns.tolist()):
                uniform, odds = generator.random(len(gaps[column])), np.empty(sizes[column])
                redraw_gaps(network, definition.links, variable, columns, gaps[column], uniform, filled, odds)
        parents = improve(table := Tabulator(filled, sizes), parents)
    return table, parents

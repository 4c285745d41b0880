"""Make a network whose tables are learned from rows."""

from collections.abc import Callable, Mapping
from typing import Any

from ..features.discrete import CodedTable
from .graph import DAG, as_graph
from .learning import parameters
from .learning.parameters import Settings, check_own_states, read_settings, source_for
from .learning.survey import survey_for
from .model import Network


def learn_parameters(
    structure: Any,
    data: Any,
    alpha: float = 1.0,
    *,
    ess: float | None = None,
    sample_weight: Any = None,
    hidden: Mapping[str, Any] | None = None,
    max_iter: int = 100,
    tol: float = 1e-6,
    restarts: int | None = None,
    seed: int | None = 0,
    kinds: Any = None,
    bins: int = 5,
    on_step: Callable[[], None] | None = None,
) -> Network:
    """A network with this structure and tables learned from the data, by EM where cells are missing.

    structure: a DAG or a dict of parents; or a Network, whose states are kept and whose tables start EM.
    alpha: the count added to every cell; 0 is maximum likelihood. ess: BDeu's sample size, in its place.
    hidden: variables without a column, each with its states or their number.
    max_iter, tol: EM stops after this many steps, or once no probability moves by more than `tol`.
    restarts: how many starts EM tries; by default 5 if a DAG has hidden variables, and otherwise one.
    kinds, bins: how numbers become states. on_step: called after each step of EM.
    """
    settings, graph = read_settings(alpha, ess, max_iter, tol, restarts, seed, on_step), as_graph(structure)
    if isinstance(structure, Network):
        check_own_states(hidden, kinds)
        return fit_tables(structure, source_for(structure, data, sample_weight), settings)
    source, unseen = survey_for(graph, data, sample_weight, hidden, kinds, bins)
    return parameters.fit_tables(graph, source, settings, unseen)


def fit_tables(structure: Network | DAG, rows: CodedTable, settings: Settings) -> Network:
    """From rows whose states are settled. A network's tables start EM."""
    return parameters.fit_tables(structure, rows, settings)

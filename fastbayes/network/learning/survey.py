"""Find the states of a graph's variables in a table."""

from typing import Any

import numpy as np
import pyarrow as pa

from ...arguments import check_count
from ...errors import quote
from ...features.choosing import MOST_WHOLE_STATES
from ...features.discrete import CodedTable, discrete_options, discretise, in_known_states
from ...features.kinds import CATEGORICAL, ColumnOptions
from ...tables.opening import as_table
from ...tables.states import Bins, States
from ..graph import DAG
from ..validation import check_states


def survey_for(
    graph: DAG, data: Any, sample_weight: Any, hidden: Any, kinds: Any, bins: int
) -> tuple[CodedTable, dict[str, States]]:
    options, binned, unseen = plan_columns(graph, hidden, kinds, bins)
    table = as_table(data).rereadable()
    table.expect(graph.variables)
    rows = discretise(table, options, None, sample_weight).rows
    return in_known_states(rows.targets, binned, rows), unseen


def plan_columns(
    graph: DAG, hidden: Any, kinds: Any, bins: int
) -> tuple[ColumnOptions, dict[str, States], dict[str, States]]:
    """How to find the states of a graph's observed variables, the bins that it has already, and its hidden states."""
    unseen = {
        name: check_states(
            name, range(check_count(own, f"The states of {quote(name)}", 1, 10_000)) if np.isscalar(own) else own
        )
        for name, own in (hidden or {}).items()
    }
    graph.check_known(list(unseen))
    observed = [name for name in graph.variables if name not in unseen]
    learned = {
        name: own
        for name, own in getattr(graph, "states", {}).items()
        if name in observed and name not in (kinds or {})
    }
    binned: dict[str, States] = {name: own for name, own in learned.items() if isinstance(own, Bins)}
    whole = {name for name, own in learned.items() if own.type == pa.int64() and len(own) <= MOST_WHOLE_STATES}
    categorical = {name: CATEGORICAL for name in learned if name not in binned and name not in whole}
    options = discrete_options(categorical | dict(kinds or {}), bins, None, [n for n in observed if n not in binned])
    return options._replace(values_only=True), binned, unseen

"""Fitting is a sum of statistics over partitions, and scoring a map over them."""

import copy
import functools
from collections.abc import Sequence
from typing import Any

from fastbayes_kernels.arrays import Floats

from ..arguments import as_list
from ..base.estimator import Estimator
from ..base.predictor import check_predictor
from ..base.streaming import score_batches
from ..errors import InputError
from ..network.learning import parameters
from ..network.learning.expectation import Tally, select, tally_batch
from ..network.learning.source import Source
from ..network.model import Network
from ..tables.opening import as_table
from .frames import Frame, as_frame


def _plus(one: Any, other: Any) -> Any:
    return one.plus(other)


def _total(frame: Frame, measure: Any, combine: Any = _plus) -> Any:
    if (total := frame.fold(measure, combine)) is None:
        raise InputError("There are no rows in the DataFrame: nothing to learn from.")
    return total


def fit(model: Any, frame: Any, y: str | None = None, sample_weight: str | None = None, **options: Any) -> Any:
    """Fit a naive Bayes model or a squared-error regression to the column `y`, and return it.

    Given a DAG, a dict of parents or a Network, return a network with learned tables. `options` are then those of
    `learn_parameters`. Each step of EM reads the frame, so persist it first.
    """
    data = as_frame(frame)
    if not isinstance(sample_weight, str | None):
        raise InputError("On a cluster, sample_weight must be the name of a column.")
    if not isinstance(model, Estimator):
        if y is not None:
            raise InputError("A network's tables are learned without a target: leave y out.")
        return _fit_tables(model, data, sample_weight, **options)
    if not hasattr(model, "partial_fit"):
        raise InputError(f"{model!r} cannot be fitted in parts. Fit it on a sample of the rows, and score the rest.")
    if not isinstance(y, str) or options:
        raise InputError("On a cluster, y must be the name of a column, and options go to the model's constructor.")
    fresh: Any = type(model)(**model.get_params())
    layout = None
    if hasattr(fresh, "_layout_of"):
        layout = fresh._layout_of(
            _total(data.start(), lambda rows: fresh._gather(as_table(rows), y, sample_weight, None))
        )
    total = _total(data, lambda rows: fresh._gather(as_table(rows), y, sample_weight, layout))
    return model._adopt_all(total, as_table(data.empty), sample_weight)  # type: ignore[attr-defined]


def _fit_tables(
    structure: Any,
    data: Frame,
    weight: str | None,
    hidden: Any = None,
    kinds: Any = None,
    bins: int = 5,
    **options: Any,
) -> Network:
    settings, graph = parameters.read_settings(**options), parameters.as_graph(structure)
    unseen: dict[str, Any]
    if isinstance(structure, Network):
        parameters.check_own_states(hidden, kinds)
        source, unseen = parameters.source_for(structure, data.empty, weight), {}
    else:
        structure, (source, unseen, kinds) = graph, parameters.prepare_source(graph, data.empty, weight, hidden, kinds)
    columns, known = {name: source.table.names[at] for name, at in source.positions.items()}, dict(source.states)
    data = data.select([*columns.values(), *source.supervision.names])

    def open_partition(rows: Any, states: Any) -> Source:
        own = Source(rows, list(columns.values()), None, weight)
        own.positions, own.states = dict(zip(columns, own.positions.values())), dict(states)
        return own

    if len(known) < len(columns):
        source.find(kinds, in_parts=True)
        source.settle(_total(data, lambda rows: open_partition(rows, known).find(kinds, in_parts=True)), bins)
    states = source.states
    make_learner = functools.partial(parameters.make_learner, structure, states | unseen, list(states))

    def tally(rows: Any) -> Tally:
        learner = make_learner()
        return functools.reduce(
            _plus, (tally_batch(learner, *batch)[0] for batch in open_partition(rows, states).read())
        )

    def expect(tables: Floats, counting: bool) -> tuple[Floats, float]:
        def measure(rows: Any) -> tuple[Floats, float]:
            learner, batches = make_learner(), open_partition(rows, states).read()
            return learner.expect(tables, (select(*own, learner.has_gaps(own[0])) for own in batches), counting)

        return _total(data, measure, lambda one, other: (one[0] + other[0], one[1] + other[1]))

    return parameters.conclude(structure, make_learner(), _total(data, tally), expect, settings)


def score(model: Any, frame: Any, keep: Sequence[str] = (), **options: Any) -> Any:
    """A lazy DataFrame of the same kind, with the columns and options of `score_file`. Dask's keeps its index."""
    data, scorer = as_frame(frame), check_predictor(model)._scorer()
    table = as_table(data.empty)
    kept = [table.names[at] for at in table.locate(as_list(keep))]
    request = scorer.for_table(table).request(table)
    by_name = None not in table.find(scorer.for_table(table).used)
    frozen = copy.copy(model)  # the scores are computed later, perhaps after another fit
    return (data.select([*request.names, *kept]) if by_name else data).transform(
        lambda rows: score_batches(frozen, rows, kept, **options)
    )

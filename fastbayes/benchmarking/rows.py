"""Rows to measure on, held in memory."""

from itertools import takewhile
from typing import Any

import numpy as np
import pyarrow as pa

from fastbayes_kernels.columns.layout import FIRST_CODE

from ..errors import InputError
from ..network.columns import Observations
from ..network.definition import Definition
from ..randomness import generator_for
from ..tables.cells import to_arrow
from ..tables.table import Request, Table

MOST_CELLS = 2**25


def first_rows(table: Table, request: Request, rows: int) -> pa.Table:
    def read() -> pa.Table:
        parts, wanted = [], min(rows, MOST_CELLS // len(request.names))
        for batch in table.batches(request):
            parts.append(pa.table(dict(zip(request.names, map(to_arrow, batch.columns)))))
            if batch.start + batch.rows >= wanted:
                break
        return pa.concat_tables(parts)[:wanted]

    if not len(found := table.attempt(read)):
        raise InputError(f"There are no rows in {table.origin}.")
    return found


def first_states(definition: Definition, table: Table, rows: int) -> pa.Table:
    """With the network's own names for columns and values."""
    observations = Observations(definition, table)
    wanted = min(rows, MOST_CELLS // len(observations.variables))
    parts = table.attempt(
        lambda: [own for _, own in takewhile(lambda both: both[0].start < wanted, observations.read())]
    )
    if not (codes := np.hstack(parts)[:, :wanted].astype(np.int32)).size:
        raise InputError(f"There are no rows in {table.origin}.")
    return pa.table(
        {
            definition.names[at]: pa.DictionaryArray.from_arrays(
                to_arrow(own - FIRST_CODE, own > 0), definition.states[at].arrow
            )
            for at, own in zip(observations.variables, codes)
        }
    )


def made_up_rows(scorer: Any, rows: int) -> pa.Table:
    """Each column takes its known values, or its training range, evenly."""
    generator, rows, columns = generator_for(0), max(1, min(rows, MOST_CELLS // max(1, len(scorer.used)))), {}
    states, features = scorer.encoder.states, scorer.schema.features
    for name, own in zip(scorer.used, states):
        columns[name] = pa.DictionaryArray.from_arrays(
            generator.integers(len(own), size=rows, dtype=np.int32), own.arrow
        )
    for name in scorer.used[len(states) :]:
        words = features[name].states
        if features[name].kind == "text":
            lines = generator.integers(len(words), size=(500, 12))
            texts = pa.array([" ".join(words.values[at] for at in own) for own in lines])
            columns[name] = texts.take(generator.integers(len(texts), size=rows))
        else:
            numbers = generator.uniform(*np.clip(features[name].range or (0.0, 1.0), -1e15, 1e15), rows)
            columns[name] = pa.array(numbers.astype("datetime64[s]") if features[name].dates else numbers)
    return pa.table(columns)


def with_gaps(table: pa.Table, share: float) -> pa.Table:
    """Keep this share of the cells, at random."""
    generator, numbers = generator_for(1), np.arange(len(table))
    return pa.table(
        {name: table[name].take(to_arrow(numbers, generator.random(len(table)) < share)) for name in table.column_names}
    )

"""Rows to measure on, held in memory."""

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Codes
from fastbayes_kernels.columns.layout import FIRST_CODE

from ..base.scorer import Scorer
from ..errors import InputError
from ..features.kinds import TEXT
from ..features.schema import Feature
from ..network.columns import Observations
from ..network.definition import Definition
from ..network.model import Network
from ..randomness import generator_for
from ..tables.cells import to_arrow
from ..tables.states import States
from ..tables.table import Table

_MOST_CELLS = 2**25
_MOST_DRAWN_CELLS = 2**23
_LARGEST_NUMBER = 1e15  # keeps the width of a range finite
_DISTINCT_TEXTS = 500
_WORDS_IN_TEXT = 12


def _rows_that_fit(rows: int, columns: int, most_cells: int = _MOST_CELLS) -> int:
    return max(1, min(rows, most_cells // max(1, columns)))


def _check_has_rows(held: pa.Table, table: Table) -> None:
    if not len(held):
        raise InputError(f"There are no rows in {table.origin}.")


def first_rows(scorer: Scorer, table: Table, rows: int) -> pa.Table:
    """Of the columns that a model reads."""
    table.expect(scorer.used)
    request = scorer.request(table)
    wanted = _rows_that_fit(rows, len(request.names))

    def read() -> list[pa.Table]:
        parts = []
        for batch in table.batches(request):
            parts.append(pa.table([to_arrow(cells) for cells in batch.columns], list(request.names)))
            if batch.start + batch.rows >= wanted:
                break
        return parts

    held = pa.concat_tables(table.attempt(read))[:wanted]
    _check_has_rows(held, table)
    return held


def first_states(definition: Definition, table: Table, rows: int) -> pa.Table:
    """Of the columns that a network observes, with its own names for them and for their values."""
    observations = Observations(definition, table)
    wanted = _rows_that_fit(rows, len(observations.variables))

    def read() -> list[Codes]:
        parts = []
        for batch, codes in observations.read():
            parts.append(codes)
            if batch.start + batch.rows >= wanted:
                break
        return parts

    all_codes = np.hstack(table.attempt(read))[:, :wanted].astype(np.int32)
    columns = {}
    for variable, codes in zip(observations.variables, all_codes):
        indices = to_arrow(codes - FIRST_CODE, codes >= FIRST_CODE)
        columns[definition.names[variable]] = pa.DictionaryArray.from_arrays(indices, definition.states[variable].arrow)
    held = pa.table(columns)
    _check_has_rows(held, table)
    return held


def drawn_states(network: Network, rows: int) -> pa.Table:
    return network.sample(_rows_that_fit(rows, len(network.variables), _MOST_DRAWN_CELLS), seed=0)


def made_up_rows(scorer: Scorer, rows: int) -> pa.Table:
    """Each column takes its known values, or its training range, evenly."""
    generator = generator_for(0)
    rows = _rows_that_fit(rows, len(scorer.used))
    categories = dict(zip(scorer.used, scorer.encoder.states))  # the encoder has them first
    columns = {}
    for name in scorer.used:
        if name in categories:
            columns[name] = _made_up_categories(categories[name], rows, generator)
            continue
        feature = scorer.schema.features[name]
        make_up = _made_up_texts if feature.kind == TEXT else _made_up_numbers
        columns[name] = make_up(feature, rows, generator)
    return pa.table(columns)


def _made_up_categories(states: States, rows: int, generator: np.random.Generator) -> pa.Array:
    indices = generator.integers(len(states), size=rows, dtype=np.int32)
    return pa.DictionaryArray.from_arrays(indices, states.arrow)


def _made_up_texts(feature: Feature, rows: int, generator: np.random.Generator) -> pa.Array:
    assert feature.states is not None
    words = feature.states.values
    texts = []
    for chosen in generator.integers(len(words), size=(_DISTINCT_TEXTS, _WORDS_IN_TEXT)):
        texts.append(" ".join(words[word] for word in chosen))
    return pa.array(texts).take(generator.integers(len(texts), size=rows))


def _made_up_numbers(feature: Feature, rows: int, generator: np.random.Generator) -> pa.Array:
    low, high = np.clip(feature.range or (0.0, 1.0), -_LARGEST_NUMBER, _LARGEST_NUMBER)
    numbers = generator.uniform(low, high, rows)
    return pa.array(numbers.astype("datetime64[s]") if feature.dates else numbers)


def with_gaps(table: pa.Table, share: float) -> pa.Table:
    """Keep this share of the cells, at random."""
    generator = generator_for(1)
    rows = np.arange(len(table))
    columns = {}
    for name in table.column_names:
        is_kept = generator.random(len(table)) < share
        columns[name] = table[name].take(to_arrow(rows, is_kept))  # a null index takes a null
    return pa.table(columns)

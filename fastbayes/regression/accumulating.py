"""Gather a regression's statistics from a table, in one pass."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from fastbayes_kernels.columns.layout import FIRST_CODE

from ..errors import InputError, quote
from ..features.summarising import Store
from ..features.summary import TableSummary
from ..features.targets import Examples
from ..features.training_table import TrainingTable
from ..statistics.categories import CategoryCounts
from ..tables.batch import Batch
from ..tables.cells import is_date, is_text, to_floats, type_of
from ..tables.states import States
from .limits import columns_not_to_sum
from .statistics import NO_NAMES, Names, RegressionStatistics, rule_on_gaps
from .summing import DesignColumns, SummedBatch, sum_batch


def gather_statistics(rows: TrainingTable, square_weights: bool = False) -> RegressionStatistics:
    """Of these rows alone, without the guide's."""

    def measure(examples: Examples, _: RegressionStatistics | None) -> RegressionStatistics:
        if square_weights:
            examples = examples._replace(weights=examples.weights**2)
        return _measure_batch(rows, examples)

    statistics = rows.add_up(measure, None, lead=False)
    rows.warn_of_lookalikes(statistics.summary)
    return statistics


def _measure_batch(rows: TrainingTable, examples: Examples) -> RegressionStatistics:
    _check_dates(rows, examples)
    summary, labelled = rows.summarise_batch(examples, None)
    if labelled is None:
        return RegressionStatistics(summary, {}, summary.withheld, NO_NAMES, 0)

    columns, unsummed = _choose_columns(rows, examples.batch, summary)
    summed = sum_batch(examples, columns)
    _note_numbers(summary, summed)
    excused, costly = rule_on_gaps(summary, unsummed)

    # The kernel is not shown a categorical column without any value, though it makes a gap in every row.
    blank = {name for name in excused | costly if summary.missing[name] == summary.rows}
    sums_by_gaps = {} if blank else {NO_NAMES: summed.sums}
    if excused and blank <= excused:
        for gaps, is_in_group in _group_by_gaps(examples.batch, columns, excused):
            sums_by_gaps[gaps] = sum_batch(examples.filter(is_in_group), columns.without(gaps)).sums
    sums_by_gaps = {gaps: sums for gaps, sums in sums_by_gaps.items() if sums.rows}
    return RegressionStatistics(summary, sums_by_gaps, unsummed, costly, int(summed.gaps[-1]))


def _check_dates(rows: TrainingTable, examples: Examples) -> None:
    """This also reads text as dates, in the columns that were dates in the guide's rows."""
    batch, answers, _ = examples
    if is_date(type_of(answers.columns[0])):
        raise InputError(f"The target {quote(answers.names[0])} holds dates. Convert it to a number, such as days.")
    if rows.guide is None:
        return
    for position, name in enumerate(rows.names):
        if name in rows.guide.ranges:
            batch.check_dates(position, name in rows.guide.dates)


def _choose_columns(rows: TrainingTable, batch: Batch, summary: TableSummary) -> tuple[DesignColumns, Names]:
    """The columns to sum, and those to do without."""
    is_numeric = rows.summariser.stores_in(batch) == Store.RANGES.value
    numeric = {rows.names[position]: position for position in np.flatnonzero(is_numeric).tolist()}
    unsummed = columns_not_to_sum(summary, len(numeric), NO_NAMES)
    summed = summary.categories.keys() - unsummed
    categorical = {name: position for position, name in enumerate(rows.names) if name in summed}
    levels = {name: _levels_of(summary.categories[name]) for name in categorical}
    return DesignColumns(numeric, categorical, levels), unsummed


def _levels_of(counts: CategoryCounts) -> States:
    return States(sorted(counts.values), pa.string() if is_text(counts.type) else counts.type)


def _note_numbers(summary: TableSummary, summed: SummedBatch) -> None:
    """Complete the summary with what the kernel found in the numeric columns."""
    found = zip(summed.sums.numbers, summed.lows.tolist(), summed.highs.tolist(), summed.gaps.tolist())
    for name, low, high, gaps in found:
        if gaps < summary.rows:
            summary.ranges[name] = low, high
        if gaps:
            summary.missing[name] = gaps


def _group_by_gaps(batch: Batch, columns: DesignColumns, names: Names) -> Iterator[tuple[Names, np.ndarray]]:
    """Each combination of gaps that occurs in these columns, and which rows have it."""
    bits = {name: 1 << place for place, name in enumerate(sorted(names))}
    combinations = np.zeros(batch.rows, np.int64)
    for name, bit in bits.items():
        combinations[_find_gaps(batch, columns, name)] += bit
    for combination in np.unique(combinations[combinations > 0]).tolist():
        yield frozenset(name for name, bit in bits.items() if combination & bit), combinations == combination


def _find_gaps(batch: Batch, columns: DesignColumns, name: str) -> np.ndarray:
    if name in columns.numeric:
        return np.isnan(to_floats(batch.numbers(columns.numeric[name])))
    if name in columns.categorical:
        return columns.without(columns.categorical.keys() - {name}).codes(batch)[0] < FIRST_CODE
    return np.ones(batch.rows, bool)  # it has no value

"""Part a batch's rows by the values of one column, for figures by segment."""

from collections.abc import Collection

import numpy as np

from fastbayes_kernels.arrays import Integers

from ..base.scoring_pass import ScoringPass
from ..errors import TooLargeError, quote
from ..features.numbering import GAP, ValueNumbers
from ..features.schema import in_natural_order
from ..tables.batch import Batch
from ..tables.table import Role

type Segment = object  # a value of the column, or None for its gaps

_MOST_SEGMENTS = 1000


class Segmenter:
    """`request` is that of the scoring, and then the column. Without a column there are no segments."""

    def __init__(self, scoring: ScoringPass, column: str | None) -> None:
        self.column = column
        self.request = scoring.request
        self._position = len(scoring.request.names)
        if column is not None:
            table = scoring.table
            self.request = self.request.joined(table.request(table.locate([column]), Role.CATEGORY))

    def rows_by_segment(self, batch: Batch) -> dict[Segment, Integers]:
        if self.column is None or not batch.rows:
            return {}
        numbers = ValueNumbers().of(batch, self._position)
        order = np.argsort(numbers, kind="stable")
        starts = np.flatnonzero(np.diff(numbers[order])) + 1
        self.check_count(len(starts) + 1)
        return {
            None if numbers[rows[0]] == GAP else batch.value(self._position, rows[0]): rows
            for rows in np.split(order, starts)
        }

    def check_count(self, segments: int) -> None:
        if segments > _MOST_SEGMENTS:
            raise TooLargeError(
                f"Column {quote(self.column)} has more than {_MOST_SEGMENTS:,} values, which is too many segments."
            )


def in_order(segments: Collection[Segment]) -> list[Segment]:
    """The gaps come last."""
    values = in_natural_order([segment for segment in segments if segment is not None])
    return [*values, None] if None in segments else values

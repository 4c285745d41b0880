"""The few operations that the jobs need of a Dask or a Spark DataFrame."""

import functools
import pickle
from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import Any

import pyarrow as pa

from ..errors import InputError
from ..tables.streams import regroup
from ..threads import limited_threads

Measure = Callable[[Any], Any]
Combine = Callable[[Any, Any], Any]
Transform = Callable[[Any], pa.RecordBatchReader]
_FAN_IN = 8
_FIRST_ROWS = 2**17


def _alone(function: Callable[[Any], Any], data: Any) -> Any:
    """The cluster already runs a task on each core."""
    with limited_threads(1):
        return function(data)


def _combined(combine: Combine, *parts: Any) -> Any:
    """An empty partition's part is None."""
    present = [part for part in parts if part is not None]
    return functools.reduce(combine, present) if present else None


class DaskFrame:
    def __init__(self, frame: Any) -> None:
        self.frame, self.empty = frame, frame._meta

    def select(self, names: Sequence[str]) -> "DaskFrame":
        return DaskFrame(self.frame[[name for name in self.frame.columns if str(name) in names]])

    def start(self) -> "DaskFrame":
        lengths = (len(self.frame.partitions[at]) for at in range(self.frame.npartitions))
        return DaskFrame(self.frame.partitions[next((at for at, length in enumerate(lengths) if length), 0)])

    def fold(self, measure: Measure, combine: Combine) -> Any:
        from dask import delayed

        task = delayed(lambda partition: _alone(measure, partition) if len(partition) else None)
        merge, parts = delayed(functools.partial(_combined, combine)), list(map(task, self.frame.to_delayed()))
        while len(parts) > 1:
            parts = [merge(*parts[first : first + _FAN_IN]) for first in range(0, len(parts), _FAN_IN)]
        return parts[0].compute()

    def transform(self, function: Transform) -> Any:
        def scores(partition: Any) -> Any:
            return _alone(lambda own: function(own).read_pandas(), partition).set_axis(partition.index)

        return self.frame.map_partitions(scores, meta=scores(self.empty), enforce_metadata=False)


class SparkFrame:
    def __init__(self, frame: Any) -> None:
        from pyspark.sql.pandas.types import to_arrow_schema

        self.frame, self.empty = frame, to_arrow_schema(frame.schema).empty_table()

    def select(self, names: Sequence[str]) -> "SparkFrame":
        return SparkFrame(
            self.frame.select(*(f"`{name.replace('`', '``')}`" for name in self.frame.columns if name in names))
        )

    def start(self) -> "SparkFrame":
        return SparkFrame(self.frame.limit(_FIRST_ROWS))

    def fold(self, measure: Measure, combine: Combine) -> Any:
        def task(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            part = None if (stream := _as_stream(batches)) is None else _alone(measure, stream)
            yield pa.record_batch({"part": pa.array([pickle.dumps(part)], pa.binary())})

        parts = self.frame.mapInArrow(task, "part binary").rdd.map(lambda row: pickle.loads(row[0]))
        merge = functools.partial(_combined, combine)
        return parts.treeAggregate(None, merge, merge, depth=3)

    def transform(self, function: Transform) -> Any:
        from pyspark.sql.pandas.types import from_arrow_schema

        def task(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            if (stream := _as_stream(batches)) is not None:
                with limited_threads(1):
                    yield from function(stream)

        return self.frame.mapInArrow(task, from_arrow_schema(function(self.empty).schema))


def _as_stream(batches: Iterator[pa.RecordBatch]) -> pa.RecordBatchReader | None:
    filled = regroup(batches, _FIRST_ROWS)
    first = next(filled, None)
    return None if first is None else pa.RecordBatchReader.from_batches(first.schema, chain([first], filled))


Frame = DaskFrame | SparkFrame


def as_frame(frame: Any) -> Frame:
    if hasattr(type(frame), "mapInArrow"):
        return SparkFrame(frame)
    if hasattr(type(frame), "map_partitions") and frame.ndim == 2:
        return DaskFrame(frame)
    raise InputError(
        f"Expected a Dask or Spark DataFrame, not a {type(frame).__name__}. They come with the extras "
        "fastbayes[dask] and fastbayes[spark]; other tables go straight to the model."
    )

"""The few operations that the jobs need of a Dask or a Spark DataFrame."""

import functools
import pickle
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator
from itertools import chain
from typing import Any

import pyarrow as pa
lazy import dask.dataframe
lazy import pyspark.sql
lazy from dask import delayed
lazy from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from ..errors import InputError
from ..features.training_table import Addable
from ..tables.memory import positional_names
from ..tables.streams import regroup
from ..tables.types import TableLike
from ..threads import limited_threads

type ClusterFrame = dask.dataframe.DataFrame | pyspark.sql.DataFrame
Transform = Callable[[TableLike], pa.RecordBatchReader]

ORIGIN = "the DataFrame"

_FAN_IN = 8  # parts that one Dask task adds
_TREE_DEPTH = 3  # of Spark's additions
_BATCH_ROWS = 2**17
# For the types of classes that Spark lacks, those that hold the same values.
_SPARKS_TYPES = {
    pa.uint8(): pa.int16(),
    pa.uint16(): pa.int32(),
    pa.uint32(): pa.int64(),
    pa.uint64(): pa.decimal128(20),
    pa.float16(): pa.float32(),
}


class Partitioned(ABC):
    """A table whose partitions lie on workers. Each task uses one thread: the cluster runs one on each core."""

    empty: TableLike  # its columns, without rows

    @abstractmethod
    def select(self, names: Collection[str]) -> Partitioned:
        """Only these columns, so that no others are read."""

    @abstractmethod
    def fold[Part](self, measure: Callable[[TableLike], Part], combine: Callable[[Part, Part], Part]) -> Part | None:
        """Measure each partition that has rows, and combine the results in a tree. None if there are no rows."""

    @abstractmethod
    def transform(self, function: Transform, kept: Collection[str]) -> ClusterFrame:
        """A lazy DataFrame, with the function's rows for each partition. It passes on the columns in `kept`."""

    def add_up[Total: Addable](self, measure: Callable[[TableLike], Total]) -> Total:
        total = self.fold(measure, lambda one, other: one.plus(other))
        if total is None:
            raise InputError(f"There are no rows in {ORIGIN}: nothing to learn from.")
        return total


def _combined[Part](combine: Callable[[Part, Part], Part], *parts: Part | None) -> Part | None:
    """An empty partition's part is None."""
    present = [part for part in parts if part is not None]
    return functools.reduce(combine, present) if present else None


class DaskFrame(Partitioned):
    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self.empty = frame._meta

    def select(self, names: Collection[str]) -> DaskFrame:
        return DaskFrame(self._frame[[column for column in self._frame.columns if str(column) in names]])

    def fold[Part](self, measure: Callable[[TableLike], Part], combine: Callable[[Part, Part], Part]) -> Part | None:

        def task(partition: Any) -> Part | None:
            with limited_threads(1):
                return measure(partition) if len(partition) else None

        measure_later = delayed(task)
        combine_later = delayed(functools.partial(_combined, combine))
        parts = [measure_later(partition) for partition in self._frame.to_delayed()]
        while len(parts) > 1:
            parts = [combine_later(*parts[first : first + _FAN_IN]) for first in range(0, len(parts), _FAN_IN)]
        return parts[0].compute()

    def transform(self, function: Transform, kept: Collection[str]) -> ClusterFrame:
        def task(partition: Any) -> Any:
            with limited_threads(1):
                result = function(partition).read_pandas().set_axis(partition.index)
            for column in partition.columns:
                if str(column) in kept:  # on the way back from Arrow, whole numbers beside a gap become floats
                    result[str(column)] = partition[column].array
            return result

        return self._frame.map_partitions(task, meta=task(self.empty), enforce_metadata=False)


class SparkFrame(Partitioned):
    def __init__(self, frame: Any) -> None:
        self._frame = frame
        self.empty = to_arrow_schema(frame.schema, timezone="UTC").empty_table()

    def select(self, names: Collection[str]) -> SparkFrame:
        quoted = [f"`{column.replace('`', '``')}`" for column in self._frame.columns if column in names]
        return SparkFrame(self._frame.select(*quoted))

    def fold[Part](self, measure: Callable[[TableLike], Part], combine: Callable[[Part, Part], Part]) -> Part | None:
        def task(stream: pa.RecordBatchReader | None) -> Iterator[pa.RecordBatch]:
            with limited_threads(1):
                part = None if stream is None else measure(stream)
            yield pa.record_batch({"part": pa.array([pickle.dumps(part)], pa.binary())})

        parts = self._map(task, "part binary").rdd.map(lambda row: pickle.loads(row[0]))
        merge = functools.partial(_combined, combine)
        return parts.treeAggregate(None, merge, merge, depth=_TREE_DEPTH)

    def transform(self, function: Transform, kept: Collection[str]) -> ClusterFrame:
        def task(stream: pa.RecordBatchReader | None) -> Iterator[pa.RecordBatch]:
            if stream is not None:
                with limited_threads(1):
                    for batch in function(stream):
                        yield batch.cast(_in_sparks_types(batch.schema))

        return self._map(task, from_arrow_schema(_in_sparks_types(function(self.empty).schema)))

    def _map(self, task: Callable[[pa.RecordBatchReader | None], Iterator[pa.RecordBatch]], schema: object) -> Any:
        """The columns travel under plain names, since `mapInArrow` takes a dot for a field of a struct."""
        names = self._frame.columns

        def with_names(batches: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            return task(_as_stream(batch.rename_columns(names) for batch in batches))

        return self._frame.toDF(*positional_names(len(names))).mapInArrow(with_names, schema)


def _in_sparks_types(schema: pa.Schema) -> pa.Schema:
    return pa.schema([field.with_type(_SPARKS_TYPES.get(field.type, field.type)) for field in schema])


def _as_stream(batches: Iterator[pa.RecordBatch]) -> pa.RecordBatchReader | None:
    """Spark's batches are small, so they are joined. None if there are no rows."""
    joined = regroup(batches, _BATCH_ROWS)
    first = next(joined, None)
    return None if first is None else pa.RecordBatchReader.from_batches(first.schema, chain([first], joined))


def as_frame(frame: Any) -> Partitioned:
    """Known by its methods, so that neither library is imported for the other's sake."""
    if hasattr(type(frame), "mapInArrow"):
        return SparkFrame(frame)
    if hasattr(type(frame), "map_partitions") and frame.ndim == 2:
        return DaskFrame(frame)
    raise InputError(
        f"Expected a Dask or Spark DataFrame, not a {type(frame).__name__}. They come with the extras "
        "fastbayes[dask] and fastbayes[spark]; other tables go straight to the model."
    )

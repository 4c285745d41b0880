"""Parquet and Arrow IPC files."""

from collections.abc import Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from ..errors import InputError, quote
from ..threads import read_ahead, thread_count
from .batch import Batch, Place
from .cells import decoded, is_text
from .files import PARQUET, File, partition_columns
from .streams import BATCH_CELLS, empty_batch, regroup
from .table import Request, Role, Table

_READ_BUFFER = 2**18  # for each column, so that memory does not grow with the row group
_PASSED_ON = (Role.COPY, Role.VERBATIM)


class ColumnarTable(Table):
    def __init__(self, files: list[File], kind: str, origin: str) -> None:
        self.files, self.kind, self.origin = files, kind, origin
        self.schemas, lengths = zip(*map(self._describe, files))
        self.rows = sum(lengths) if kind == PARQUET else None
        # pandas saves an unnamed index as a column. It numbers the rows, and is no attribute of them.
        stored = [name for name in self.schemas[0].names if not name.startswith("__index_level_")]
        for schema in self.schemas[1:]:
            stored += [name for name in schema.names if name not in stored and not name.startswith("__index_level_")]
        self.partitions = {key: values for key, values in partition_columns(files).items() if key not in stored}
        self.names = (*stored, *self.partitions)

    def _describe(self, file: File) -> tuple[pa.Schema, int]:
        with file.reading(self.kind), file.open() as source:
            if self.kind != PARQUET:
                return _open_ipc(source).schema, 0
            parquet = pq.ParquetFile(source)
            return parquet.schema_arrow, parquet.metadata.num_rows

    def _type_of(self, name: str) -> pa.DataType:
        """The type that holds this column's values in every file."""
        if name in self.partitions:
            return self.partitions[name].type
        types = {}
        for file, schema in zip(self.files, self.schemas):
            if name not in schema.names:
                raise InputError(f"There is no column {quote(name)} in {file.name}, though other files have it.")
            types[schema.field(name).type] = file.name
        if len(types) == 1:
            return next(iter(types))
        try:
            plain = [pa.schema([(name, decoded(pa.nulls(0, dtype)).type)]) for dtype in types]
            return pa.unify_schemas(plain, promote_options="permissive").field(0).type
        except pa.ArrowException:
            listed = " and ".join(f"{dtype} in {file}" for dtype, file in types.items())
            raise InputError(f"Column {quote(name)} has types that do not agree: {listed}.") from None

    def _read(self, request: Request) -> Iterator[Batch]:
        return read_ahead(self._read_files(request))

    def _read_files(self, request: Request) -> Iterator[Batch]:
        types = {name: self._type_of(name) for name in request.names}
        stored = [name for name in types if name not in self.partitions]
        plain = {name for name, role in zip(request.names, request.roles) if role in _PASSED_ON}
        coded = [name for name in stored if is_text(types[name]) and name not in plain]
        rows, start = request.batch_rows(BATCH_CELLS), 0
        for index, file in enumerate(self.files):
            done = 0
            with file.reading(self.kind), file.open() as source:
                for batch in regroup(self._read_file(source, stored, coded, rows), rows):
                    columns = {
                        name: pa.repeat(self.partitions[name][index], len(batch)) for name in types.keys() - stored
                    }
                    for name in stored:
                        cells = batch.column(name)
                        fits = cells.type == types[name] or name in coded
                        columns[name] = cells if fits else decoded(cells).cast(types[name])
                    place = Place(file.name, range(done + 1, done + len(batch) + 1))
                    yield Batch([columns[name] for name in request.names], request.names, start + done, place)
                    done += len(batch)
            start += done
        if not start:
            yield empty_batch([types[name] for name in request.names], request, self.origin)

    def _read_file(
        self, source: pa.NativeFile, names: list[str], coded: list[str], rows: int
    ) -> Iterator[pa.RecordBatch]:
        if self.kind == PARQUET:
            parquet = pq.ParquetFile(source, read_dictionary=coded, buffer_size=_READ_BUFFER, pre_buffer=False)
            yield from parquet.iter_batches(rows, columns=names, use_threads=thread_count() > 1)
            return
        fields = [position for position, name in enumerate(_open_ipc(source).schema.names) if name in names]
        reader = _open_ipc(source, pa.ipc.IpcReadOptions(included_fields=fields, use_threads=thread_count() > 1))
        random_access = isinstance(reader, pa.ipc.RecordBatchFileReader)
        for batch in map(reader.get_batch, range(reader.num_record_batches)) if random_access else reader:
            batch.validate(full=True)  # Arrow trusts the sizes in a file, and kernels trust Arrow's
            yield batch


def _open_ipc(source: pa.NativeFile, options: pa.ipc.IpcReadOptions | None = None) -> pa.RecordBatchReader:
    source.seek(0)
    opener = pa.ipc.open_file if source.read(6) == b"ARROW1" else pa.ipc.open_stream
    source.seek(0)
    return opener(source, options=options)

"""Tables of Parquet or Arrow IPC files."""

from collections.abc import Iterator, Sequence

import pyarrow as pa

from ..errors import InputError, quote
from ..threads import read_ahead
from .arrow_types import as_declared, for_models, for_role
from .batch import Batch, Place
from .cells import decoded, is_text
from .files import PARQUET, File, local_paths, refuse_absent_column
from .ipc import IpcFile
from .parquet import ParquetFile
from .partitions import Partitions
from .regrouping import BATCH_CELLS, regroup
from .streams import empty_batch
from .table import PASSED_ON, Request, Table


class ColumnarTable(Table):
    """Files of one format, whose columns are matched by name. The keys of their folders follow those columns."""

    def __init__(self, files: list[File], kind: str, origin: str) -> None:
        self.kind = kind
        self.origin = origin
        self.parts = [ParquetFile(file) if kind == PARQUET else IpcFile(file) for file in files]
        self.rows = sum(part.rows or 0 for part in self.parts) if kind == PARQUET else None
        stored = list(self.parts[0].names)
        for part in self.parts[1:]:
            stored += [name for name in part.names if name not in stored]
        self.partitions = Partitions(files)
        self._keys = [key for key in self.partitions.keys if key not in stored]
        self.names = (*stored, *self._keys)

    def local_files(self) -> Sequence[str]:
        return local_paths(part.file for part in self.parts)

    def _type_of(self, name: str) -> pa.DataType:
        """The type that holds a stored column's values in every file."""
        part_by_type = {}
        for part in self.parts:
            if name not in part.types:
                raise refuse_absent_column(name, part.file.name)
            part_by_type[str(part.types[name])] = part
        types = [part.types[name] for part in part_by_type.values()]
        if len(types) == 1:
            return types[0]
        try:
            plain = [pa.schema([(name, decoded(for_models(pa.nulls(0, dtype), name)).type)]) for dtype in types]
            return pa.unify_schemas(plain, promote_options="permissive").field(0).type
        except pa.ArrowException:
            listed = " and ".join(f"{dtype} in {part.file.name}" for dtype, part in part_by_type.items())
            raise InputError(f"Column {quote(name)} has types that do not agree: {listed}.") from None

    def _read(self, request: Request) -> Iterator[Batch]:
        return read_ahead(self._read_files(request))

    def _read_files(self, request: Request) -> Iterator[Batch]:
        wanted = list(zip(request.names, request.roles))
        types = {name: self._type_of(name) for name in request.names if name not in self._keys}
        passed_on = {name for name, role in wanted if role in PASSED_ON}
        coded = {name for name, dtype in types.items() if is_text(dtype) and name not in passed_on}
        rows = request.batch_rows(BATCH_CELLS)
        start = 0
        for index, part in enumerate(self.parts):
            done = 0
            with part.file.reading(self.kind):
                for batch in regroup(part.batches(list(types), coded, rows), rows):
                    stored = {}
                    for name, dtype in types.items():
                        cells = as_declared(batch.column(name), part.types[name])
                        if name not in coded and part.types[name] != dtype:
                            cells = decoded(for_models(cells, name)).cast(dtype)
                        stored[name] = cells
                    columns = [
                        for_role(stored[name], role, name)
                        if name in stored
                        else self.partitions.repeated(name, role, index, len(batch))
                        for name, role in wanted
                    ]
                    place = Place(part.file.name, range(done + 1, done + len(batch) + 1))
                    yield Batch(columns, request.names, start + done, place)
                    done += len(batch)
            start += done
        if not start:
            empty = [types[name] if name in types else self.partitions.values(name, role).type for name, role in wanted]
            yield empty_batch(empty, request, self.origin)

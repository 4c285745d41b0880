import pytest

import fastbayes as fb
from fastbayes.tables.cells import decoded
from fastbayes.tables.table import Role
from fastbayes.tables.text import chunks


@pytest.fixture(params=[2**22, 61], ids=["one block", "many blocks"])
def blocks(request, monkeypatch):
    """Nothing may depend on where blocks fall."""
    monkeypatch.setattr(chunks, "CHUNK_BYTES", request.param)


@pytest.fixture
def write(tmp_path):
    def write(content, name="t.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(write, blocks):
    """The values of some columns of a file or, like a job that names none, of all."""

    def read(content, names=None, role=Role.ANY, **options):
        table = fb.open_table(write(content), **options)
        table.expect(names or ())
        names = names or table.names
        batches = table.attempt(lambda: list(table.batches(table.request(table.locate(names), role))))
        return {
            name: [value for batch in batches for value in decoded(batch.columns[place]).to_pylist()]
            for place, name in enumerate(names)
        }

    return read

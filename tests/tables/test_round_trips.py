"""A table with every kind of column gives the same results from any writer's files as it does from memory."""

import decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

import fastbayes as fb
from fastbayes.tables.text import chunks

AWKWARD = ['5" pipe', "a, b", "two\nlines", "tab\there", "semi;colon", "Zürich", "中文", "it's", '"quoted"', "C:\\"]


def random_table(seed):
    generator = np.random.default_rng(seed)
    rows = int(generator.integers(60, 1500))
    y = generator.integers(3, size=rows)

    def levels(count):
        return (generator.integers(count, size=rows) + y * (generator.random(rows) < 0.4)) % count

    def with_gaps(values, dtype=None):
        gaps = generator.random(rows) < generator.choice([0, 0.1, 0.5])
        return pa.array(values, dtype, mask=gaps)

    noisy = generator.normal(size=rows) + y
    columns = {
        "id": pa.array(generator.permutation(rows) + 2**53),
        "version": pa.array([f"{row % 7}.{row:03}0" for row in range(rows)]),
        "count": with_gaps(levels(5) - 1),
        "amount": with_gaps((noisy * 10**5).astype(int)),
        "size": with_gaps(noisy * 10.0 ** generator.integers(-8, 9)),
        "rate": with_gaps(1.001 + 2 * levels(400) / 1000),
        "price": with_gaps(np.array([decimal.Decimal(int(own)) / 100 for own in levels(9000)]), pa.decimal128(9, 2)),
        "member": with_gaps(levels(2) == 1),
        "item, as sold": with_gaps(np.array(AWKWARD)[levels(len(AWKWARD))]),
        "shop": with_gaps(np.array(["north", "south", "east"])[levels(3)]).dictionary_encode(),
        "postcode": with_gaps(np.array(["02134", "10001", "00501"])[levels(3)]),
        "day": with_gaps((levels(900) + 19_000).astype("datetime64[D]")),
        "moment": with_gaps((1.7e15 + noisy * 1e12).astype(int), pa.timestamp("us")),
        "zoned": with_gaps((1.7e9 + noisy * 1e7).astype(int) * 10**6, pa.timestamp("us", "Europe/Berlin")),
        "clock": with_gaps(levels(86_400) * 10**6, pa.time64("us")),
        "nothing": pa.nulls(rows, pa.string()),
        "label": pa.array(np.array(["low", "middle", "high"])[y]),
    }
    return pa.table({name: columns[name] for name in generator.permutation(list(columns))})


def frame_of(table):
    return table.to_pandas(types_mapper={pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}.get)


def copy_by_duckdb(options):
    def write(table, path):
        connection = duckdb.connect()
        connection.register("source", table)
        connection.sql(f"COPY source TO '{path}' ({options})")

    return write


def version_2(table):
    """With the encodings that version 2 brought."""
    by_type = {pa.string(): "DELTA_BYTE_ARRAY", pa.int64(): "DELTA_BINARY_PACKED", pa.float64(): "BYTE_STREAM_SPLIT"}
    encodings = {field.name: by_type[field.type] for field in table.schema if field.type in by_type}
    del encodings["nothing"]  # which may reach the writer without a type
    return {"version": "2.6", "data_page_version": "2.0", "use_dictionary": False, "column_encoding": encodings}


WRITERS = {
    "pandas.csv": lambda table, path: frame_of(table).to_csv(path),
    "pandas.tsv": lambda table, path: frame_of(table).to_csv(path, sep="\t", index=False),
    "pandas.arrow": lambda table, path: frame_of(table).to_feather(path),
    "pandas.1.parquet": lambda table, path: frame_of(table).to_parquet(path, version="1.0", index=True),
    "pandas.2.parquet": lambda table, path: frame_of(table).to_parquet(path, **version_2(table)),
    "polars.csv": lambda table, path: pl.from_arrow(table).write_csv(path),
    "polars.tsv": lambda table, path: pl.from_arrow(table).write_csv(path, separator="\t"),
    "polars.arrow": lambda table, path: pl.from_arrow(table).write_ipc(path),
    "polars.1.parquet": lambda table, path: pl.from_arrow(table).write_parquet(path),
    "polars.2.parquet": lambda table, path: pl.from_arrow(table).write_parquet(
        path, use_pyarrow=True, pyarrow_options={"data_page_version": "2.0"}
    ),
    "duckdb.csv": copy_by_duckdb("FORMAT csv"),
    "duckdb.tsv": copy_by_duckdb("FORMAT csv, DELIMITER '\t'"),
    "duckdb.arrow": lambda table, path: pa.feather.write_feather(pa.table(duckdb.from_arrow(table)), path),
    "duckdb.1.parquet": copy_by_duckdb("FORMAT parquet, PARQUET_VERSION v1"),
    "duckdb.2.parquet": copy_by_duckdb("FORMAT parquet, PARQUET_VERSION v2"),
    "pyarrow.csv": pa.csv.write_csv,
    "pyarrow.tsv": lambda table, path: pa.csv.write_csv(table, path, pa.csv.WriteOptions(delimiter="\t")),
    "pyarrow.arrow": lambda table, path: pa.feather.write_feather(table, path, chunksize=100),
    "pyarrow.1.parquet": lambda table, path: pq.write_table(table, path, version="1.0", row_group_size=300),
    "pyarrow.2.parquet": lambda table, path: pq.write_table(table, path, **version_2(table)),
}
IDS = ["id", "version"]
MODELS = [
    lambda: fb.NaiveBayes(ignore=IDS),
    lambda: fb.NaiveBayes("gaussian", ignore=IDS),
    lambda: fb.NetworkClassifier(ignore=[*IDS, "moment", "zoned", "size", "price", "rate"]),
]


def as_original(kept, original):
    """Text is how the writer spelled it, which Arrow can read back."""
    if kept.type == pa.string() and pa.types.is_time(original.type):
        return pa.array([own and pd.Timestamp(own).time() for own in kept.to_pylist()], original.type)
    if pa.types.is_dictionary(original.type):
        return kept.cast(pa.string())
    return kept.cast(original.type)


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("seed", range(3))
def test_files_give_the_model_the_scores_and_the_kept_columns_of_memory(writer, seed, tmp_path, monkeypatch):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", [2**22, 40_000, 9000][seed])
    table = random_table(seed)
    path = tmp_path / writer
    WRITERS[writer](table, path)
    for make in MODELS:
        expected = make().fit(table, "label")
        found = make().fit(path, "label")
        assert (found.left_out_, found.training_) == (expected.left_out_, expected.training_)
        scores = expected.predict_proba(table)
        assert_allclose(found.predict_proba(table), scores, atol=1e-7)
        assert_allclose(expected.predict_proba(path), scores, atol=1e-7)
        assert_allclose(found.predict_proba(path), scores, atol=1e-7)
    fb.score_file(expected, path, tmp_path / "scores.parquet", keep=table.column_names)
    written = pq.read_table(tmp_path / "scores.parquet")
    assert_allclose(written["p_high"], scores[:, 0], atol=1e-7)
    for name in table.column_names:
        assert as_original(written[name], table[name]).to_pylist() == table[name].to_pylist(), name

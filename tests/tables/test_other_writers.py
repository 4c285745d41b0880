"""Arrow and Parquet as other tools write them, through every kind of model."""

import decimal

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastbayes as fb

_generator = np.random.default_rng(0)
CLEAN = pa.table(
    {
        "town": pa.array(_generator.choice(["Ulm", "Rom", "Nis"], 300), mask=_generator.random(300) < 0.1),
        "rooms": pa.array(_generator.integers(1, 5, 300), mask=_generator.random(300) < 0.1),
        "price": _generator.integers(400, size=300) / 4,
        "sold": _generator.choice(["no", "yes"], 300),
    }
)


def retyped(**types):
    return pa.table({name: CLEAN[name].cast(types.get(name, CLEAN[name].type)) for name in CLEAN.column_names})


def written(write):
    return lambda path: (write(path), path)[1]


def like_spark(path):
    path.mkdir()
    for part in range(3):
        pq.write_table(
            CLEAN[100 * part : 100 * (part + 1)],
            path / f"part-0000{part}.snappy.parquet",
            flavor="spark",
            store_schema=False,
        )
    (path / "_SUCCESS").touch()
    (path / ".part-00000.snappy.parquet.crc").write_bytes(b"crc")


def in_chunks(_):
    parts = [pa.concat_tables([CLEAN[::-1], CLEAN])[300 + at : 307 + at] for at in range(0, 300, 7)]
    return pa.concat_tables(part.set_column(0, "town", part["town"].dictionary_encode()) for part in parts)


SOURCES = {
    "pandas": written(
        lambda path: CLEAN.to_pandas().convert_dtypes().set_axis(range(900, 0, -3)).to_parquet(path, index=True)
    ),
    "Polars": written(
        lambda path: pl.from_arrow(CLEAN).with_columns(pl.col("town").cast(pl.Categorical)).write_parquet(path)
    ),
    "DuckDB": written(lambda path: duckdb.from_arrow(CLEAN).write_parquet(str(path))),
    "Spark's layout": written(like_spark),
    "a file URI": lambda path: (pq.write_table(CLEAN, path), path.as_uri())[1],
    "large and view strings": lambda _: retyped(town=pa.string_view(), sold=pa.large_string(), rooms=pa.uint8()),
    "decimals": lambda _: CLEAN.set_column(2, "price", pa.array(map(decimal.Decimal, CLEAN["price"].to_pylist()))),
    "slices with their own dictionaries": in_chunks,
}
JOBS = {
    "naive Bayes": lambda data: fb.NaiveBayes("quantile").fit(data, "sold").predict_proba(data),
    "network": lambda data: fb.NetworkClassifier().fit(data, "sold").predict_proba(data),
    "tree": lambda data: (
        fb.NeuralTreeClassifier(max_steps=50, networks=1, prune=False).fit(data, "sold").predict_proba(data)
    ),
    "regression": lambda data: fb.LinearRegression().fit(data, "price").predict_interval(data),
}


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("job", JOBS)
def test_the_result_is_the_clean_tables(job, source, tmp_path):
    np.testing.assert_allclose(JOBS[job](SOURCES[source](tmp_path / "rows.parquet")), JOBS[job](CLEAN), atol=1e-9)

"""Each of Arrow's types and Parquet's encodings is used, kept or passed over; or it is refused by name."""

import datetime
import decimal
import subprocess
import sys
import uuid

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

import fastbayes as fb
from fastbayes.tables.opening import as_table
from fastbayes.tables.table import Role

CODES = [0, 1, None, 2, 1, 0, 2, 2] * 4
Y = ["a", "b", "a", "b", "b", "a", "a", "b"] * 4
OTHER = [0.5, 1.5] * 16
MODEL = fb.NaiveBayes("gaussian").fit({"other": OTHER}, Y)


def cells(values, dtype=None):
    return pa.array([None if code is None else values[code] for code in CODES], dtype)


def dictionary(values, index_type):
    return pa.DictionaryArray.from_arrays(pa.array(CODES, index_type), values)


NUMBERS = cells([1, 2, 40])
TEXT = cells(["x", "y", "a text longer than twelve bytes"])
BYTES = cells([b"ab", b"cd", b"ef"])
TRUTHS = cells([True, False, True])
DATES = cells([datetime.datetime(2024, 1, day) for day in (1, 2, 30)])
TIMES = cells([datetime.time(hour) for hour in (1, 2, 20)])
LENGTHS = cells([datetime.timedelta(days) for days in (1, 2, 40)])
UUIDS = [uuid.UUID(int=number * 7**40) for number in (1, 2, 3)]
DECIMALS = [decimal.Decimal(number) for number in (1, 2, 40)]
WHOLE = [pa.int8(), pa.int16(), pa.int32(), pa.uint8(), pa.uint16(), pa.uint32(), pa.uint64()]

# Each column, with the plain one that it equals.
USABLE = {
    **{str(dtype): (NUMBERS.cast(dtype), NUMBERS) for dtype in [*WHOLE, pa.float32(), pa.float64()]},
    "float16": (NUMBERS.cast(pa.float32()).cast(pa.float16()), NUMBERS),
    **{
        str(dtype): (cells(DECIMALS, dtype), NUMBERS)
        for dtype in [pa.decimal32(5, 1), pa.decimal64(12, 2), pa.decimal128(30, 3), pa.decimal256(50, 4)]
    },
    **{str(dtype): (TEXT.cast(dtype), TEXT) for dtype in [pa.large_string(), pa.string_view()]},
    **{str(dtype): (BYTES.cast(dtype), BYTES) for dtype in [pa.large_binary(), pa.binary_view(), pa.binary(2)]},
    **{
        str(dtype): (DATES.cast(dtype), DATES)
        for dtype in [pa.date32(), pa.date64(), pa.timestamp("s"), pa.timestamp("ns", "UTC")]
    },
    **{str(dtype): (TIMES.cast(dtype), TIMES) for dtype in [pa.time32("s"), pa.time32("ms"), pa.time64("ns")]},
    "duration": (LENGTHS.cast(pa.duration("s")), LENGTHS),
    "interval": (cells([(0, 1, 0), (0, 1, 86_400 * 10**9), (1, 10, 0)], pa.month_day_nano_interval()), LENGTHS),
    "bool": (TRUTHS, TRUTHS),
    "bool8": (pa.ExtensionArray.from_storage(pa.bool8(), TRUTHS.cast(pa.int8())), TRUTHS),
    "uuid": (cells([own.bytes for own in UUIDS], pa.uuid()), cells(list(map(str, UUIDS)))),
    "json": (pa.ExtensionArray.from_storage(pa.json_(), cells(["1", "{}", "[]"])), cells(["1", "{}", "[]"])),
    "opaque": (pa.ExtensionArray.from_storage(pa.opaque(pa.string(), "kind", "vendor"), TEXT), TEXT),
    "runs": (pc.run_end_encode(TEXT), TEXT),
    "runs of numbers": (pc.run_end_encode(NUMBERS), NUMBERS),
    "dictionary of views": (dictionary(TEXT.drop_null()[:3].cast(pa.string_view()), pa.uint32()), TEXT),
    "dictionary, small indices": (dictionary(TEXT.drop_null()[:3], pa.uint8()), TEXT),
    "dictionary, large indices": (dictionary(TEXT.drop_null()[:3], pa.uint64()), TEXT),
    "dictionaries with nulls": (
        pa.chunked_array([TEXT[start : start + 7].dictionary_encode("encode") for start in range(0, 32, 7)]),
        TEXT,
    ),
    "null": (pa.nulls(32), pa.nulls(32, pa.string())),
}
LISTS = [[1], [2], [3]]
NESTED = {
    **{
        str(dtype): cells(LISTS, dtype)
        for dtype in [pa.list_(pa.int8()), pa.large_list(pa.int8()), pa.list_view(pa.int8()), pa.list_(pa.int8(), 1)]
    },
    "struct": cells([{"a": 1}, {"a": 2}, {"a": 3}]),
    "map": cells([[("a", 1)]] * 3, pa.map_(pa.string(), pa.int8())),
    "tensor": pa.FixedShapeTensorArray.from_numpy_ndarray(np.ones((32, 2))),
    "union": pa.UnionArray.from_sparse(pa.array([0, 1] * 16, pa.int8()), [NUMBERS, TEXT]),
}
EVERY = {name: column for name, (column, _) in USABLE.items()} | NESTED
JOBS = {
    "naive Bayes": lambda data: fb.NaiveBayes("gaussian").fit(data, "y").predict_proba(data),
    "categories": lambda data: fb.NaiveBayes("categorical").fit(data, "y").predict_proba(data),
    "network": lambda data: fb.NetworkClassifier().fit(data, "y").predict_proba(data),
}


def in_source(source, column, folder):
    columns = {"x": column, "other": OTHER, "y": Y}
    if source == "dict":
        return columns
    if source == "Arrow":
        return pa.table(columns)
    with pa.ipc.new_stream(folder / "t.arrows", pa.table(columns).schema) as writer:
        writer.write_table(pa.table(columns))
    return folder / "t.arrows"


SOURCES = ["dict", "Arrow", "file"]


@pytest.mark.parametrize("name", USABLE)
@pytest.mark.parametrize("source", SOURCES)
def test_a_type_gives_the_answers_of_its_plain_kind(name, source, tmp_path):
    column, plain = USABLE[name]
    data = in_source(source, column, tmp_path)
    expected = in_source("dict", plain, tmp_path)
    for job in JOBS.values():
        assert_allclose(job(data), job(expected), atol=1e-9)
    model = fb.NaiveBayes("gaussian").fit(expected, "y")
    assert_allclose(model.predict_proba(data), model.predict_proba(expected), atol=1e-9)
    fb.NaiveBayes().fit(data, "y").save(tmp_path / "m.fbm")
    assert_allclose(fb.load(tmp_path / "m.fbm").predict_proba(data), fb.NaiveBayes().fit(data, "y").predict_proba(data))


@pytest.mark.parametrize("name", NESTED)
@pytest.mark.parametrize("source", SOURCES)
def test_a_nested_type_is_refused_by_name_or_ignored(name, source, tmp_path):
    data = in_source(source, NESTED[name], tmp_path)
    for job in JOBS.values():
        with pytest.raises(fb.InputError, match="Column 'x' .* has the type"):
            job(data)
    assert_allclose(
        fb.NaiveBayes("gaussian", ignore=["x"]).fit(data, "y").predict_proba(data), MODEL.predict_proba(data)
    )


READERS = {"arrow": pa.feather.read_table, "parquet": pq.read_table, "csv": pa.csv.read_csv}


@pytest.mark.parametrize("name", EVERY)
@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("suffix", READERS)
def test_a_kept_column_is_unchanged_if_the_format_can_hold_it(name, source, suffix, tmp_path):
    column = EVERY[name]
    output = tmp_path / f"out.{suffix}"
    try:
        fb.score_file(MODEL, in_source(source, column, tmp_path), output, keep=["x"])
    except fb.InputError as error:
        assert "cannot hold column 'x'" in str(error)
        assert not output.exists()
        assert suffix != "arrow"
        assert name in NESTED or (suffix, name) == ("parquet", "interval")
        return
    if suffix == "csv":
        plain = USABLE[name][1]
        model = fb.NaiveBayes("gaussian").fit({"x": plain, "other": OTHER}, Y)
        kept = pa.csv.read_csv(output, convert_options=pa.csv.ConvertOptions(column_types={"x": pa.string()}))["x"]
        rewritten = pa.table({"x": kept, "other": OTHER})
        pa.csv.write_csv(rewritten, output)
        assert_allclose(model.predict_proba(output), model.predict_proba({"x": plain, "other": OTHER}), atol=1e-9)
    elif name != "date64[ms]" or suffix == "arrow":
        assert READERS[suffix](output)["x"].to_pylist() == column.to_pylist()


ENCODINGS = {
    "PLAIN": ["text", "bytes", "whole", "number", "truth"],
    "RLE": ["truth"],
    "DELTA_BINARY_PACKED": ["whole"],
    "DELTA_LENGTH_BYTE_ARRAY": ["text", "bytes"],
    "DELTA_BYTE_ARRAY": ["text", "bytes"],
    "BYTE_STREAM_SPLIT": ["whole", "number"],
}
LONG = pa.concat_tables(
    [pa.table({"text": TEXT, "bytes": BYTES, "whole": NUMBERS, "number": OTHER, "truth": TRUTHS, "y": Y})] * 100
)


def check_equals_long(path):
    model = fb.NaiveBayes().fit(LONG, "y")
    assert_allclose(fb.NaiveBayes().fit(path, "y").predict_proba(path), model.predict_proba(LONG))
    kept = fb.score_batches(model, path, keep=LONG.column_names).read_all()
    assert kept.select(LONG.column_names).to_pydict() == LONG.to_pydict()


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("pages", ["1.0", "2.0"])
def test_parquet_encodings(encoding, pages, tmp_path):
    encodings = dict.fromkeys(ENCODINGS[encoding], encoding)
    options = {"use_dictionary": False, "data_page_version": pages, "row_group_size": 1500}
    pq.write_table(LONG, tmp_path / "t.parquet", column_encoding=encodings, **options)
    check_equals_long(tmp_path / "t.parquet")


@pytest.mark.parametrize("codec", ["none", "snappy", "gzip", "brotli", "lz4", "zstd"])
def test_parquet_codecs(codec, tmp_path):
    pq.write_table(LONG, tmp_path / "t.parquet", compression=codec)
    check_equals_long(tmp_path / "t.parquet")


def test_version_2_by_duckdb(tmp_path):
    path = tmp_path / "t.parquet"
    duckdb.sql(f"COPY (FROM LONG) TO '{path}' (PARQUET_VERSION v2, DICTIONARY_SIZE_LIMIT 1)")
    assert "DELTA_LENGTH_BYTE_ARRAY" in pq.read_metadata(path).row_group(0).column(0).encodings
    check_equals_long(path)


def values_of(data, name="x"):
    table = as_table(data)
    return [
        own
        for batch in table.batches(table.request(table.locate([name]), Role.ANY))
        for own in batch.columns[0].to_pylist()
    ]


def test_the_timestamps_of_spark_reach_the_year_9999(tmp_path):
    moments = [datetime.datetime(9999, 12, 31), datetime.datetime(1, 1, 1), datetime.datetime(2024, 1, 2, 3, 4, 5, 6)]
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    pq.write_table(pa.table({"x": moments}), tmp_path / "t.parquet", **options)
    assert values_of(tmp_path / "t.parquet") == moments


def test_uuids_and_intervals_in_parquet_by_duckdb(tmp_path):
    path = tmp_path / "t.parquet"
    duckdb.sql(f"COPY (SELECT '{UUIDS[0]}'::UUID AS x, INTERVAL '1 month 2 days 3 seconds' AS length) TO '{path}'")
    assert values_of(path) == [str(UUIDS[0])]
    assert values_of(path, "length") == [datetime.timedelta(32, 3)]


def test_names_with_dots(tmp_path):
    pq.write_table(pa.table({"a": [{"b": 1}] * 2000, "a.b": ["x"] * 2000}), tmp_path / "t.parquet")
    assert values_of(tmp_path / "t.parquet", "a.b") == ["x"] * 2000


@pytest.mark.filterwarnings("ignore::FutureWarning")
@pytest.mark.parametrize(
    "frequency", ["Y", "Y-MAR", "Q", "Q-JAN", "M", "2M", "W", "W-WED", "B", "D", "h", "min", "s", "ms"]
)
def test_a_period_is_the_date_on_which_it_begins(frequency, tmp_path):
    periods = pd.Series(pd.PeriodIndex(["1960-05-17 10:20:30", None, "2024-02-29"], freq=frequency))
    expected = [None if start is pd.NaT else start.to_pydatetime() for start in periods.dt.start_time]
    periods.to_frame("x").to_parquet(tmp_path / "t.parquet")
    assert values_of(periods.to_frame("x")) == values_of(tmp_path / "t.parquet") == expected


def test_periods_on_the_command_line_where_pandas_is_not_loaded(tmp_path):
    months = pd.DataFrame({"month": pd.period_range("2024-01", periods=3, freq="M")})
    months.to_parquet(tmp_path / "t.parquet")
    fb.LinearRegression().fit({"month": months["month"].dt.start_time}, [0, 31, 60]).save(tmp_path / "m.fbm")
    line = "-m fastbayes score m.fbm t.parquet --keep month -o out.parquet"
    subprocess.run([sys.executable, *line.split()], cwd=tmp_path, check=True)
    scores = pq.read_table(tmp_path / "out.parquet").to_pandas()
    assert_allclose(scores["prediction"], [0, 31, 60], atol=1e-6)
    assert scores["month"].equals(months["month"])


def test_sparse_columns_of_pandas():
    frame = pd.DataFrame({"other": pd.arrays.SparseArray(OTHER, fill_value=0.5)})
    assert_allclose(MODEL.predict_proba(frame), MODEL.predict_proba({"other": OTHER}))


POLARS = pl.DataFrame({"other": OTHER, "text": TEXT.to_pylist()}).with_columns(
    category=pl.col("text").cast(pl.Categorical),
    enum=pl.col("text").cast(pl.Enum(TEXT.drop_null()[:3].to_pylist())),
    large=pl.Series([10**30] * 32, dtype=pl.Int128),
    largest=pl.Series([2**127 - 1] * 32, dtype=pl.Int128),
)


@pytest.mark.parametrize("suffix", READERS)
@pytest.mark.parametrize("source", ["frame", "lazy", "Parquet"])
def test_the_types_of_polars(suffix, source, tmp_path):
    POLARS.write_parquet(tmp_path / "t.parquet")
    data = {"frame": POLARS, "lazy": POLARS.lazy(), "Parquet": tmp_path / "t.parquet"}[source]
    fb.score_file(MODEL, data, tmp_path / f"out.{suffix}", keep=["text", "category", "enum"])
    scores = getattr(pl, f"read_{'ipc' if suffix == 'arrow' else suffix}")(tmp_path / f"out.{suffix}")
    assert scores["text"].to_list() == scores["category"].to_list() == scores["enum"].to_list() == TEXT.to_pylist()
    assert_allclose(scores["p_a"], MODEL.predict_proba({"other": OTHER})[:, 0])
    with pytest.raises(fb.InputError, match="Column 'largest'"):
        fb.score_file(MODEL, data, tmp_path / f"out.{suffix}", keep=["largest"])


def test_integers_of_128_bits_are_kept_as_decimals():
    assert fb.score_batches(MODEL, POLARS, keep=["large"]).read_all()["large"][0].as_py() == 10**30


def test_what_arrow_cannot_read_is_not_called_damaged(tmp_path):
    POLARS.write_ipc(tmp_path / "t.arrow")
    with pytest.raises(fb.InputError, match="t.arrow holds something that pyarrow .* cannot read"):
        MODEL.predict(tmp_path / "t.arrow")


def test_a_lack_of_memory_is_not_called_damage(tmp_path, monkeypatch):
    def fail(*_, **__):
        raise pa.ArrowMemoryError("malloc failed")

    pq.write_table(pa.table({"other": OTHER}), tmp_path / "t.parquet")
    monkeypatch.setattr(pq.ParquetFile, "iter_batches", fail)
    with pytest.raises(MemoryError):
        MODEL.predict(tmp_path / "t.parquet")

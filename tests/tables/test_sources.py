import datetime
import decimal
import gzip
import tracemalloc

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset
import pyarrow.feather
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

import fastbayes as fb
from tests.generated import mixed_table

TABLE = mixed_table(900)
MODEL = fb.NaiveBayes("gaussian").fit(TABLE, "label")


def written(name, write):
    def make(folder):
        write(folder / name)
        return folder / name

    return make


def parts(folder, suffix, write):
    for number, start in enumerate(range(0, 900, 300)):
        write(TABLE[start : start + 300], folder / f"part-{number}{suffix}")
    (folder / "_SUCCESS").touch()
    (folder / "README.md").write_text("notes")
    return folder


def write_stream(path):
    with pa.ipc.new_stream(path, TABLE.schema) as writer:
        writer.write_table(TABLE, 100)


def retyped(**types):
    return lambda _: TABLE.cast(pa.schema(field.with_type(types.get(field.name, field.type)) for field in TABLE.schema))


def own_dictionaries(_):
    batches = [batch.set_column(1, "colour", batch["colour"].dictionary_encode()) for batch in TABLE.to_batches(7)]
    return pa.RecordBatchReader.from_batches(batches[0].schema, batches)


SOURCES = {
    "dict": lambda _: TABLE.to_pydict(),
    "records": lambda _: TABLE.to_pylist(),
    "pandas": lambda _: TABLE.to_pandas(),
    "pandas, nullable": lambda _: TABLE.to_pandas().convert_dtypes(),
    "pandas, Arrow": lambda _: TABLE.to_pandas(types_mapper=pd.ArrowDtype),
    "pandas, categories": lambda _: TABLE.to_pandas(strings_to_categorical=True),
    "pandas, objects": lambda _: TABLE.to_pandas().astype(object),
    "Polars": lambda _: pl.from_arrow(TABLE),
    "Polars, categories": lambda _: pl.from_arrow(TABLE).cast({"colour": pl.Categorical, "label": pl.Categorical}),
    "Polars, lazy": lambda _: pl.from_arrow(TABLE).lazy(),
    "DuckDB": lambda _: duckdb.from_arrow(TABLE),
    "dataset": lambda _: pa.dataset.dataset(TABLE),
    "slices": lambda _: pa.concat_tables([TABLE[:13], TABLE[13:501], TABLE[501:]]),
    "own dictionaries": own_dictionaries,
    "other types": retyped(
        colour=pa.large_string(), shop=pa.string_view(), visits=pa.uint16(), size=pa.decimal128(9, 4)
    ),
    "Parquet": written("t.parquet", lambda path: pq.write_table(TABLE, path, row_group_size=70)),
    "Parquet, no extension": written("t", lambda path: pq.write_table(TABLE, path)),
    "Parquet, named .gz": written("t.parquet.gz", lambda path: TABLE.to_pandas().to_parquet(path, compression="gzip")),
    "Parquet, pandas": written("t.parquet", TABLE.to_pandas().set_axis(np.arange(900) ** 2).to_parquet),
    "Parquet, Polars": written("t.parquet", pl.from_arrow(TABLE).write_parquet),
    "Parquet, DuckDB": written("t.parquet", lambda path: duckdb.from_arrow(TABLE).write_parquet(str(path))),
    "folder": lambda folder: parts(folder, ".parquet", pq.write_table),
    "glob": lambda folder: str(parts(folder, ".parquet", pq.write_table) / "*.parquet"),
    "URI": lambda folder: parts(folder, ".parquet", pq.write_table).as_uri(),
    "CSV folder": lambda folder: parts(folder, ".csv", pa.csv.write_csv),
    "IPC file": written("t.arrow", lambda path: pa.feather.write_feather(TABLE, path, chunksize=100)),
    "IPC stream": written("t.arrows", write_stream),
    "CSV, pandas": written("t.csv", TABLE.to_pandas().to_csv),
    "TSV": written("t.tsv.gz", lambda path: TABLE.to_pandas().to_csv(path, sep="\t", index=False)),
}


@pytest.mark.parametrize("name", SOURCES)
def test_every_source_fits_and_scores_alike(name, tmp_path):
    expected = MODEL.predict_proba(TABLE)
    model = fb.NaiveBayes("gaussian").fit(SOURCES[name](tmp_path), "label")
    assert list(model.attributes_) == TABLE.schema.names[:4]
    assert_allclose(model.predict_proba(TABLE), expected, atol=1e-12)
    assert_allclose(MODEL.predict_proba(SOURCES[name](tmp_path)), expected, atol=1e-12)
    assert fb.score_file(MODEL, SOURCES[name](tmp_path), tmp_path.with_suffix(".arrow"), keep=["colour"]).rows == 900


def test_hive_folders_give_their_columns(tmp_path):
    pq.write_to_dataset(TABLE, tmp_path, partition_cols=["colour", "label"])
    assert_allclose(fb.NaiveBayes("gaussian").fit(tmp_path, "label").predict_proba(TABLE), MODEL.predict_proba(TABLE))


def test_another_file_system():
    memory = pa.fs._MockFileSystem()
    memory.create_dir("bucket")
    pq.write_table(TABLE, "bucket/t.parquet", filesystem=memory)
    assert_allclose(MODEL.predict_proba(fb.open_table("bucket", filesystem=memory)), MODEL.predict_proba(TABLE))


def test_an_array_is_matched_by_position():
    rows = np.array([list(row.values())[:4] for row in TABLE.to_pylist()], object)
    assert_allclose(MODEL.predict_proba(rows), MODEL.predict_proba(TABLE))
    with pytest.raises(fb.InputError, match="3 features, but fastbayes is expecting 4"):
        MODEL.predict(rows[:, :3])


def test_masked_cells_are_missing():
    model = fb.NaiveBayes("gaussian").fit(np.array([[0], [2], [4], [6]]), [0, 0, 1, 1])
    assert model.predict_proba(np.ma.masked_equal([[-999]], -999)).tolist() == [[0.5, 0.5]]


@pytest.mark.parametrize("dtype", [pa.date32(), pa.date64(), pa.timestamp("ns"), pa.timestamp("s", "Asia/Tokyo")])
def test_dates_are_seconds_whatever_their_unit(dtype):
    days = pa.array([datetime.date(1970, 1, day) for day in (1, 3, 5, 7)]).cast(dtype)
    model = fb.NaiveBayes("gaussian").fit({"day": days}, [0, 0, 1, 1])
    assert model.attributes_["day"].mean.tolist() == [86_400, 5 * 86_400]
    assert model.predict({"day": ["1970-01-02", "1970-01-06"]}).tolist() == [0, 1]
    with pytest.raises(fb.InputError, match=r"25570 in column 'day', row 2 .* is a number, but .* from dates"):
        model.predict({"day": [None, 25570]})
    with pytest.raises(fb.InputError, match="dates in some rows"):
        model.partial_fit({"day": [25570]}, [0])


def test_a_decimal_equal_to_a_cut_falls_below_it():
    model = fb.NaiveBayes(kinds={"x": [0.3]}).fit({"x": [0.3, 0.4]}, ["low", "high"])
    assert model.predict({"x": [decimal.Decimal("0.300000000000")]}).tolist() == ["low"]


@pytest.mark.parametrize("name", ["Parquet", "IPC file", "TSV"])
@pytest.mark.parametrize(("kept", "message"), [(0, "is empty"), (0.6, "cut off")])
def test_empty_and_cut_off_files(name, kept, message, tmp_path):
    path = SOURCES[name](tmp_path)
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)] or (gzip.compress(b"") * (name == "TSV")))
    with pytest.raises(fb.InputError, match=f"{path.name}.*{message}"):
        MODEL.predict(path)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ("absent.parquet", "no file absent.parquet"),
        (TABLE.drop_columns("size"), "no column 'size'"),
        (TABLE.append_column("size", TABLE["size"]), "More than one column"),
        ({"size": [1], "shop": []}, "'shop' has 0 rows"),
        (np.zeros(4), "Reshape"),
        (None, "Data must be"),
        (TABLE.to_pydict() | {"visits": [1.0] * 899 + [-np.inf]}, "-inf in column 'visits', row 900 "),
    ],
)
def test_bad_data(data, message):
    with pytest.raises(fb.InputError, match=message):
        MODEL.predict(data)


@pytest.mark.parametrize("others", [0, 3, 30])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int16])
def test_a_wide_frame_equals_its_columns(dtype, others):
    generator = np.random.default_rng(0)
    columns = {f"n{at}": generator.integers(9, size=300).astype(dtype) for at in range(40)}
    columns |= {f"t{at}": generator.choice(["a", "b"], 300) for at in range(others)}
    frame, y = pd.DataFrame(columns), generator.integers(3, size=300)
    shuffled = frame[generator.permutation(list(frame))]
    for make in (fb.NaiveBayes, fb.NetworkClassifier):
        expected = make().fit(columns, y).predict_proba(columns)
        np.testing.assert_allclose(make().fit(frame, y).predict_proba(shuffled), expected, atol=1e-12)
    assert fb.LinearRegression().fit(frame.assign(y=y), "y").coef_ == pytest.approx(
        fb.LinearRegression().fit(columns, y).coef_
    )


def test_a_wide_frame_of_numbers_is_no_frame_of_dates():
    numbers = pd.DataFrame(np.arange(60.0).reshape(3, 20)).add_prefix("c")
    model = fb.NaiveBayes().fit(numbers.assign(c7=pd.date_range("2024-01-01", periods=3)), [0, 1, 1])
    with pytest.raises(fb.InputError, match=r"'c7', row 1 .* is a number"):
        model.predict(numbers)


@pytest.mark.parametrize("container", [pd.DataFrame, dict])
def test_a_series_given_as_the_target_is_not_learned_from(container):
    data = container({"a": pd.Series([1, 2, 3], name="a"), "y": pd.Series([0, 1, 1], name="y")})
    assert list(fb.NaiveBayes().fit(data, data["y"]).feature_names_in_) == ["a"]


@pytest.mark.parametrize("container", [pd.DataFrame, np.asarray])
def test_small_integers_are_converted_once(container):
    X = np.random.default_rng(0).integers(
        30_000, size=(45_000 if container is np.asarray else 5000, 200), dtype=np.int16
    )
    fb.information_matrix(container(X[:100]))
    tracemalloc.start()
    fb.information_matrix(container(X))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 16 * X.nbytes + 2**25


def test_an_open_table_keeps_its_columns_when_the_frame_changes():
    table = fb.open_table(frame := pd.DataFrame({"a": [7, 8, 7, 8], "y": [0, 1, 0, 1]}))
    frame.insert(0, "id", 1.5)
    assert fb.NaiveBayes().fit(table, "y").classes_.tolist() == [0, 1]


def test_an_open_table_keeps_its_columns_when_a_frame_of_polars_changes():
    table = fb.open_table(frame := pl.DataFrame({"a": [7, 8, 7, 8], "y": [0, 1, 0, 1]}))
    frame.insert_column(0, pl.Series("id", [1.5] * 4))
    assert fb.NaiveBayes().fit(table, "y").classes_.tolist() == [0, 1]


def test_intervals_of_pandas_are_categories():
    frame = pd.DataFrame({"age": pd.cut([5, 15, 16, np.nan], [0, 10, 20]), "y": [0, 1, 1, 1]})
    model = fb.NaiveBayes(alpha=0).fit(frame, "y")
    assert model.attributes_["age"].values == ["(0, 10]", "(10, 20]"]
    assert model.predict(frame).tolist() == [0, 1, 1, 1]
    assert fb.NaiveBayes().fit(frame[["y"]], frame["age"].array).classes_.tolist() == ["(0, 10]", "(10, 20]"]
    assert fb.NaiveBayes().fit(pa.table(frame), "y").attributes_["age"].values == ["(0, 10]", "(10, 20]"]


@pytest.mark.parametrize("container", [pd.DataFrame, np.asarray])
def test_long_doubles_are_numbers(container):
    X, y = np.random.default_rng(0).normal(size=(50, 13)), np.arange(50)
    assert fb.LinearRegression().fit(container(X.astype(np.longdouble)), y).coef_ == pytest.approx(
        fb.LinearRegression().fit(X, y).coef_
    )

"""Folders, globs, saved indexes and streams, as their writers mean them."""

import datetime
import gzip
import json
import sys

import deltalake
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.dataset
import pyarrow.parquet as pq
import pytest

import fastbayes as fb
from fastbayes.tables.partitions import partition_of

MODEL = fb.NaiveBayes("gaussian").fit({"x": [0, 1, 2, 3]}, [0, 0, 1, 1])


def kept(data, name="x"):
    return fb.score_batches(MODEL, data, keep=[name]).read_all()[name].to_pylist()


def lay_out(folder, files):
    """Each file holds its text, or a column x of its numbers."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, list):
            (pq.write_table if name.endswith("parquet") else pa.csv.write_csv)(pa.table({"x": content}), path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def sorted_noise(index_name):
    generator = np.random.default_rng(0)
    frame = pd.DataFrame({"x": generator.normal(size=400), "y": np.arange(400) // 200}, index=np.arange(400) ** 2)
    return frame.rename_axis(index_name)


INDEXED = {
    "Parquet": lambda path: path,
    "pyarrow": pq.read_table,
    "dataset": pa.dataset.dataset,
    "Polars": pl.read_parquet,
    "DuckDB": lambda path: duckdb.read_parquet(str(path)),
    "CSV by Polars": lambda path: pl.read_parquet(path).write_csv(path.with_suffix(".csv")) or path.with_suffix(".csv"),
}


@pytest.mark.parametrize("reader", INDEXED)
@pytest.mark.parametrize("index_name", [None, "__null_dask_index__", "Unnamed: 0"])
def test_a_saved_index_is_not_learned_from(reader, index_name, tmp_path):
    frame = sorted_noise(index_name)
    frame.to_parquet(tmp_path / "t.parquet")
    data = INDEXED[reader](tmp_path / "t.parquet")
    for model in (fb.NaiveBayes(), fb.NetworkClassifier(), fb.LinearRegression(), fb.GaussianNB()):
        assert model.fit(data, "y").feature_names_in_.tolist() == ["x"]
    assert fb.evaluate(fb.NaiveBayes().fit(data, "y"), data).accuracy == pytest.approx(0.5, abs=0.05)
    assert list(fb.learn_structure(data).variables) == ["x", "y"]
    assert kept(data, index_name or "__index_level_0__") == frame.index.tolist()


def test_a_saved_index_does_not_count_when_columns_are_matched_by_position(tmp_path):
    frame = sorted_noise(None)[["x"]]
    frame.to_parquet(tmp_path / "t.parquet")
    model = fb.LinearRegression().fit(frame.to_numpy(), frame["x"].to_numpy())
    assert model.predict(tmp_path / "t.parquet") == pytest.approx(frame["x"].to_numpy())


@pytest.fixture
def delta(tmp_path):
    for rows, mode in [(100, "error"), (10, "overwrite")]:
        table = pa.table({"x": range(rows), "part": [1] * rows})
        deltalake.write_deltalake(tmp_path / "delta", table, mode=mode, partition_by=["part"])
    return tmp_path / "delta"


def test_a_delta_table_is_its_latest_version(delta):
    assert kept(delta) == list(range(10))
    assert kept(delta, "part") == [1] * 10
    (latest,) = deltalake.DeltaTable(delta).file_uris()
    with pytest.raises(fb.InputError, match="also an input"):
        fb.score_file(MODEL, delta, latest)


@pytest.mark.parametrize("name", ["delta/**/*.parquet", "delta/part=1", "."])
def test_the_files_of_a_delta_table_are_not_taken_at_face_value(delta, name):
    with pytest.raises(fb.InputError, match="Delta table.*that folder itself"):
        kept(str(delta.parent / name))


def test_a_delta_table_needs_its_extra(delta, monkeypatch):
    monkeypatch.setitem(sys.modules, "deltalake", None)
    with pytest.raises(fb.InputError, match=r"fastbayes\[delta\]"):
        kept(delta)


@pytest.mark.parametrize("name", ["", "data", "data/*/*.parquet"])
def test_an_iceberg_table_is_refused(tmp_path, name):
    files = {"data/day=1/a.parquet": [1], "metadata/00001.metadata.json": "{}", "metadata/snap.avro": b"Obj\x01"}
    with pytest.raises(fb.InputError, match="Iceberg table"):
        kept(str(lay_out(tmp_path, files) / name))


def test_a_hudi_table_is_refused(tmp_path):
    with pytest.raises(fb.InputError, match="Hudi table"):
        kept(lay_out(tmp_path, {"a.parquet": [1], ".hoodie/hoodie.properties": ""}))


def test_a_spark_stream_has_only_the_files_that_it_committed(tmp_path):
    log = "v1\n" + json.dumps({"path": "file:///elsewhere/part-0.parquet", "action": "add"})
    assert kept(lay_out(tmp_path, {"part-0.parquet": [1], "part-1.parquet": [2], "_spark_metadata/0": log})) == [1]


@pytest.mark.parametrize("pattern", ["", "*", "**", "**/*.csv", "*/*.csv"])
def test_a_glob_skips_what_the_folder_does(tmp_path, pattern):
    files = {"a/1.csv": [1], "b/2.csv": [2], "_temporary/3.csv": [1], "b/_temporary/0/4.csv": [2], "_SUCCESS": ""}
    assert kept(str(lay_out(tmp_path / "_data", files) / pattern)) == [1, 2]


@pytest.mark.parametrize("pattern", ["", "*"])
def test_a_text_file_among_tables_is_read_or_refused_unless_it_is_a_note(tmp_path, pattern):
    lay_out(tmp_path, {"a.csv": [1], "b.txt": [2], "README.txt": "Some words", "about.md": "More"})
    assert kept(str(tmp_path / pattern)) == [1, 2]
    with pytest.raises(fb.InputError, match="no column 'x' in .*c.txt"):
        kept(str(lay_out(tmp_path, {"c.txt": "y\n3\n"}) / pattern))


@pytest.mark.parametrize(
    "files",
    [
        {"0.csv": "", "1.csv": [1], "2.csv": "\n", "3.csv.gz": gzip.compress(b""), "4.csv": "x\n", "5.csv": [2]},
        {"0.parquet": "", "1.parquet": [1], "2.parquet": [], "3.parquet": [2]},
    ],
)
def test_empty_parts_are_skipped(tmp_path, files):
    assert kept(lay_out(tmp_path, files)) == [1, 2]


def test_each_text_file_has_its_own_layout(tmp_path):
    lay_out(tmp_path, {"a.csv": "x,y\n1,p\n", "b.csv": "Title\nY;X;z\nq;2;0\n"})
    assert (kept(tmp_path), kept(tmp_path, "y")) == ([1, 2], ["p", "q"])
    with pytest.raises(fb.InputError, match="no column 'z' in .*a.csv"):
        kept(tmp_path, "z")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("folders", "values"),
    [
        (["1", "2.5"], [1, 2.5]),
        (["-3", "__HIVE_DEFAULT_PARTITION__"], [-3, None]),
        (["2024-01-01", "2024-02-01"], [datetime.date(2024, 1, 1), datetime.date(2024, 2, 1)]),
        (["01", "02"], ["01", "02"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["1", "a%2Fb"], ["1", "a/b"]),
    ],
)
def test_partition_keys(tmp_path, suffix, folders, values):
    lay_out(tmp_path, {f"dose={folder}/part.{suffix}": [0, 1] for folder in folders})
    expected = [value for value in values for _ in range(2)]
    assert kept(tmp_path, "dose") == kept(str(tmp_path / "dose=*" / "*"), "dose") == expected
    from_memory = fb.NaiveBayes("gaussian").fit({"dose": expected, "x": [0, 1] * 2}, "x")
    from_folders = fb.NaiveBayes("gaussian").fit(tmp_path, "x")
    assert repr(from_folders.attributes_) == repr(from_memory.attributes_)


def test_partition_keys_in_the_paths_of_windows():
    assert partition_of("year=2024\\dose=2.5\\part.csv") == {"year": "2024", "dose": "2.5"}


class OneShot:
    def __init__(self):
        self.reader = pa.table({"x": [1, 2]}).to_reader()

    def __arrow_c_stream__(self, requested_schema=None):
        return self.reader.__arrow_c_stream__(requested_schema)


class Repeatable:
    def __arrow_c_stream__(self, requested_schema=None):
        return pa.table({"x": [1, 2]}).__arrow_c_stream__(requested_schema)


@pytest.mark.parametrize("make", [OneShot, lambda: OneShot().reader, lambda: fb.open_table(OneShot())])
@pytest.mark.parametrize("job", [MODEL.predict, fb.learn_structure])
def test_a_stream_that_has_been_read_is_refused(make, job):
    stream = make()
    job(stream)
    with pytest.raises(fb.InputError, match="read already"):
        job(stream)


def test_a_stream_that_starts_again_or_is_empty_is_not_refused():
    stream = Repeatable()
    assert kept(stream) == kept(stream) == [1, 2]
    assert kept(pa.RecordBatchReader.from_batches(pa.schema({"x": pa.int64()}), [])) == []


@pytest.mark.parametrize(
    "reader", [pa.dataset.dataset, pl.scan_parquet, duckdb.read_parquet, lambda path: duckdb.sql(f"FROM '{path}'")]
)
def test_a_file_that_a_query_reads_is_not_overwritten(tmp_path, reader):
    path = str(lay_out(tmp_path, {"in.parquet": [1]}) / "in.parquet")
    with pytest.raises(fb.InputError, match="also an input"):
        fb.score_file(MODEL, reader(path), path)
    assert pq.read_table(path).to_pydict() == {"x": [1]}

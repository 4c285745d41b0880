import csv

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_allclose

import fastbayes as fb
from tests.generated import mixed_table

TABLE = mixed_table(140_000).append_column("id", [np.arange(140_000)])
MODEL = fb.NaiveBayes(ignore=["id"]).fit(TABLE, "label")
READERS = {
    "parquet": pd.read_parquet,
    "arrow": pd.read_feather,
    "csv": pd.read_csv,
    "tsv.gz": lambda path: pd.read_csv(path, sep="\t"),
}


@pytest.mark.parametrize("suffix", READERS)
def test_scores_are_written_in_input_order(suffix, tmp_path):
    pq.write_table(TABLE, tmp_path / "in.parquet", row_group_size=50_000)
    report = fb.score_file(MODEL, tmp_path / "in.parquet", tmp_path / f"out.{suffix}", keep=["id", "colour"])
    scores = READERS[suffix](tmp_path / f"out.{suffix}")
    assert scores.columns.tolist() == ["id", "colour", "prediction", "p_c0", "p_c1", "p_c2"]
    pd.testing.assert_frame_equal(scores[["id", "colour"]], TABLE.select(["id", "colour"]).to_pandas())
    pd.testing.assert_series_equal(scores["prediction"], pd.Series(MODEL.predict(TABLE).tolist(), name="prediction"))
    assert_allclose(scores.iloc[:, 3:], MODEL.predict_proba(TABLE), atol=1e-15)
    assert (report.rows, report.missing) == (140_000, {name: TABLE[name].null_count for name in MODEL.attributes_})


def test_batches_are_scored_as_they_come():
    def endless():
        while True:
            yield from TABLE.to_batches()

    scores = fb.score_batches(MODEL, pa.RecordBatchReader.from_batches(TABLE.schema, endless()), keep="id")
    assert scores.read_next_batch()["id"][:3].to_pylist() == [0, 1, 2]


def test_the_report_counts_by_column(tmp_path):
    rows = {"size": [1e6, None, 0], "colour": ["pink", " RED", None], "visits": [-1, -2, 1], "shop": ["east"] * 3}
    report = fb.score_file(MODEL, rows, tmp_path / "out.csv")
    assert report.missing == {"size": 1, "colour": 1}
    assert report.unseen == {"colour": 1, "shop": 3}
    assert report.out_of_range == {"size": 1, "visits": 2}
    with pytest.raises(fb.InputError, match=r"'pink' in column 'colour', row 1 .* not known"):
        fb.score_file(MODEL, rows, tmp_path / "out.csv", unseen="error")


def test_a_recoded_column_fails_and_leaves_the_earlier_output(tmp_path):
    (output := tmp_path / "out.parquet").write_text("earlier")
    recoded = TABLE.set_column(3, "shop", [np.ones(len(TABLE), int)])
    with pytest.raises(fb.InputError, match="None of the 140,000 values in column 'shop'"):
        fb.score_file(MODEL, recoded, output)
    assert (list(tmp_path.iterdir()), output.read_text()) == ([output], "earlier")
    assert fb.score_file(MODEL, recoded, output, unseen="ignore", max_lost=1).unseen == {"shop": 140_000}


def test_an_output_keeps_its_permissions_and_its_link(tmp_path):
    (tmp_path / "private.csv").touch(0o600)
    (tmp_path / "link.csv").symlink_to(tmp_path / "private.csv")
    fb.score_file(MODEL, TABLE[:0], tmp_path / "link.csv")
    assert (tmp_path / "private.csv").read_text() == '"prediction","p_c0","p_c1","p_c2"\n'
    assert (tmp_path / "private.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "message"), [("in.parquet", "also an input"), ("out.xlsx", "format"), ("absent/out.csv", "no folder")]
)
def test_bad_outputs(name, message, tmp_path):
    pq.write_table(TABLE[:5], tmp_path / "in.parquet")
    with pytest.raises(fb.InputError, match=message):
        fb.score_file(MODEL, tmp_path / "in.parquet", tmp_path / name)


@pytest.mark.parametrize("raw", [False, True])
def test_formulas_stay_text_in_csv_and_still_match(raw, tmp_path):
    labels = ["=1+1", "@cmd", "-", "-5", "+1.5e3", "-x"]
    model = fb.NaiveBayes().fit({"=x": labels}, labels)
    fb.score_file(model, {"=x": labels}, tmp_path / "out.csv", keep=["=x"], raw=raw)
    header, *rows = csv.reader((tmp_path / "out.csv").read_text().splitlines())
    expected = labels if raw else ["'=1+1", "'@cmd", "-", "-5", "+1.5e3", "'-x"]
    assert (header[0], [row[:2] for row in rows]) == ("=x" if raw else "'=x", [[cell, cell] for cell in expected])
    assert model.predict(tmp_path / "out.csv").tolist() == labels

"""Evaluating a model of 10,000 classes, whose confusion matrix alone would take 800 MB."""

import json
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from sklearn.metrics import confusion_matrix

import fastbayes as fb

REPORT_PEAK = (
    "import atexit, sys; from fastbayes.benchmarking.memory import peak_megabytes; "
    "atexit.register(lambda: print(peak_megabytes(), file=sys.stderr))"
)
IN_PYTHON = "import fastbayes as fb; fb.evaluate(fb.load('m.fbm'), 't.parquet').confusion_pairs()"
AS_COMMAND = "from fastbayes.cli import run; run()"


def fit_and_save(classes):
    """Two rows a class."""
    y = np.arange(2 * classes) % classes
    x = y + np.random.default_rng(0).normal(size=len(y))
    table = pa.table({"x": x, "y": y})
    model = fb.NaiveBayes("gaussian").fit(table, "y")
    model.save("m.fbm")
    return model, table


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a process may inherit its parent's peak")
@pytest.mark.parametrize(
    ("program", "arguments", "rows"),
    [
        (IN_PYTHON, "", 20_000),
        (AS_COMMAND, "evaluate m.fbm t.parquet", 3000),  # it differs from the next only in what it prints
        (AS_COMMAND, "evaluate m.fbm t.parquet --json", 20_000),
    ],
    ids=["python", "text", "json"],
)
def test_the_whole_process_stays_under_500_megabytes(program, arguments, rows, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("FASTBAYES_THREADS", "4")
    model, table = fit_and_save(10_000)
    pq.write_table(table[:rows], "t.parquet")
    fb.evaluate(model, table[:2])  # compiling takes memory too, so it is done here
    line = [sys.executable, "-c", f"{REPORT_PEAK}; {program}", *arguments.split()]
    done = subprocess.run(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, check=True)
    peak_megabytes = float(done.stderr.splitlines()[-1])
    assert peak_megabytes < 500


def test_the_matrix_in_json_is_whole(command):
    model, table = fit_and_save(300)
    pq.write_table(table, "t.parquet")
    report = json.loads(command("evaluate m.fbm t.parquet --json").stdout)
    assert report["confusion"] == confusion_matrix(table["y"], model.predict(table)).tolist()

"""Whole jobs on files: Parquet to Parquet, threads, memory, and the start-up of a command."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest
from sklearn.naive_bayes import CategoricalNB

import fastbayes as fb
from tests.public_data import public

from .racing import OURS, Job, Race, close, command, on_threads, peak_megabytes, races, run
from .test_naive_bayes import MAIN_SHAPE, make_data, make_models

SCRIPT, FLOOR = "pandas and scikit-learn", "pyarrow's bare read and write"
FOLDER = tempfile.TemporaryDirectory()


def adult(rows, seed=0):
    """Adult, resampled. "?" is spelled out as a category, because the peer cannot leave a cell out."""
    table = pa.csv.read_csv(public("tables/adult-train.csv.gz")).to_pandas().replace("?", "unknown")
    return pa.Table.from_pandas(table, preserve_index=False).take(
        np.random.default_rng(seed).integers(len(table), size=rows)
    )


def parquet_to_parquet():
    source, ours, theirs, bare = (Path(FOLDER.name, f"{name}.parquet") for name in ("adult", "ours", "theirs", "bare"))
    table = adult(2_000_000)
    pq.write_table(table, source)
    model = fb.NaiveBayes().fit(table, "income")
    attributes, classes = model.attributes_, model.classes_
    text = [name for name, attribute in attributes.items() if attribute.values]

    def codes_of(frame):
        codes = np.empty((len(frame), len(attributes)), np.int64, order="F")
        for place, (name, attribute) in enumerate(attributes.items()):
            if attribute.values:
                codes[:, place] = frame[name].cat.set_categories(attribute.values).cat.codes
            else:
                codes[:, place] = attribute.cuts.searchsorted(frame[name].to_numpy())
        return codes

    peer = CategoricalNB().fit(codes_of(pd.read_parquet(source, read_dictionary=text)), table["income"])
    tuned = {"use_dictionary": ["prediction"], "compression": {"prediction": "snappy"}}

    def script():
        probabilities = peer.predict_proba(
            codes_of(pd.read_parquet(source, columns=list(attributes), read_dictionary=text))
        )
        scores = {"prediction": pd.Categorical.from_codes(probabilities.argmax(axis=1), classes)}
        scores |= {f"p_{label}": column for label, column in zip(classes, probabilities.T)}
        pd.DataFrame(scores).to_parquet(theirs, **tuned)
        return theirs

    def score():
        fb.score_file(model, source, ours)
        return ours

    scores = pq.read_table(score())

    def floor():
        pq.read_table(source, columns=list(attributes), read_dictionary=text, use_threads=False)
        pq.write_table(scores, bare, **tuned)
        return bare

    def check(ours, theirs):
        close()(pq.read_table(ours)["p_>50K"], pq.read_table(theirs)["p_>50K"])

    return Race({OURS: score, SCRIPT: script, FLOOR: floor}, check)


def threaded(kind, fit):
    X, y = make_data(kind, *MAIN_SHAPE)
    model = make_models(kind)[0].fit(X, y)
    return on_threads(lambda: model.fit(X, y).predict_proba(X[:100]) if fit else model.predict_proba(X))


def small_commands():
    data, model = Path(FOLDER.name, "small.csv"), Path(FOLDER.name, "small.fbm")
    pa.csv.write_csv(adult(1000), data)
    return {
        "fit": ["-m", "fastbayes", "fit", data, "--target", "income", "--model", "naive-bayes", "-o", model],
        "score": ["-m", "fastbayes", "score", model, data],
    }


def start_up(name):
    commands = small_commands()
    command(*commands["fit"])
    imports = partial(command, "-c", "import pandas, sklearn.naive_bayes")
    return Race({OURS: partial(command, *commands[name]), "importing the peers": imports}, lambda *_: None)


@races(
    [
        Job("score adult, 2M rows, Parquet to Parquet", {SCRIPT: 3, FLOOR: 1 / 1.6}, parquet_to_parquet),
        *(
            Job(f"{name} command, 1,000 rows", {"importing the peers": 1}, partial(start_up, name))
            for name in ("fit", "score")
        ),
    ]
)
def test_files(benchmark, job, contender):
    run(benchmark, job, contender)


@pytest.mark.all_cores
@races(
    Job(f"{'fit' if fit else 'score'} {kind}, two threads", {"one thread": 1.6}, partial(threaded, kind, fit))
    for kind, fit in [("gaussian", False), ("categorical", False), ("quantile", False), ("bins", True)]
)
def test_threads(benchmark, job, contender):
    run(benchmark, job, contender)


@pytest.mark.all_cores
@pytest.mark.parametrize("millions", [5, 50])
def test_peak_memory(note, millions):
    with tempfile.TemporaryDirectory() as folder:
        data, model, scores = (Path(folder, name) for name in ("data.parquet", "model.fbm", "scores.parquet"))
        million = adult(1_000_000)
        with pq.ParquetWriter(data, million.schema) as writer:
            for _ in range(millions):
                writer.write_table(million)
        fit = ["fit", data, "--target", "income", "--model", "naive-bayes", "-o", model]
        for arguments in (fit, ["score", model, data, "-o", scores]):
            peak = peak_megabytes(*arguments)
            note(f"Peak memory of {arguments[0]} on {millions}M rows, two threads: {peak:.0f} MB (target: under 500)")

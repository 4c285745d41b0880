"""The additive classifier: its probabilities beside those of its peers, and its speed."""

import os
import subprocess
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import fastbayes as fb

from . import classifier_peers as peers
from .public_tables import FURTHER, MAIN, folds_of, load
from .racing import OURS, Job, Race, best, close, figure, on_threads, peak_megabytes, races, run

DEFAULTS = "LightGBM"
STOPPED_EARLY = "LightGBM, stopped early"
EBM = "EBM"
FLOOR = "pyarrow's bare read and write"
FITS = {
    OURS: peers.additive,
    DEFAULTS: peers.lightgbm_defaults,
    STOPPED_EARLY: peers.lightgbm_stopped_early,
    EBM: peers.explainable_boosting,
}
JUDGED = [
    peers.class_prior,
    peers.naive_bayes,
    peers.logistic,
    peers.lightgbm_defaults,
    peers.lightgbm_stopped_early,
    peers.additive,
]
RACED = ["OJ", "cells", "HMDA", "email", "mlc_churn", "wa_churn", "taxi", "hotel_rates", "nassCDS", "adult-train"]
LEVELS = (2, 3, 5, 8, 12, 20, 50, 200)
FOLDER = tempfile.TemporaryDirectory()

pytestmark = pytest.mark.filterwarnings("ignore")


def mixed_table(rows, seed=0):
    """Twelve columns of numbers, two of them with gaps, and eight of categories. Six pairs and a triple interact."""
    generator = np.random.default_rng(seed)
    effects = np.random.default_rng(0)
    x = generator.normal(size=(12, rows))
    x[1] = 0.8 * x[0] + 0.6 * x[1]
    c = [(levels * generator.random(rows) ** 2).astype(np.int32) for levels in LEVELS]

    logits = 0.6 * x[0] + np.sin(2 * x[1]) + 0.4 * abs(x[2]) + 0.7 * (x[3] > 1) + 0.2 * x[4:8].sum(axis=0) - 1.5
    logits += sum(effects.normal(0, 0.4, levels)[codes] for levels, codes in zip(LEVELS, c))
    logits += 0.5 * x[0] * x[4] + 0.8 * (x[5] > 0) * (x[6] > 0.5) + 0.4 * x[2] * (c[0] - 0.5) * np.sign(x[8])
    logits += x[7] * effects.normal(0, 0.3, 8)[c[3]] + np.tanh(x[3]) * effects.normal(0, 0.3, 20)[c[5]]
    logits += effects.normal(0, 0.3, (3, 5))[c[1], c[2]] + effects.normal(0, 0.3, (8, 12))[c[3], c[4]]
    y = (logits + generator.logistic(size=rows) > 0).astype(np.int64)

    x[2] = np.exp(x[2])
    x[6:8][generator.random((2, rows)) < 0.1] = np.nan
    columns = {f"number_{index}": values for index, values in enumerate(x)}
    for index, (levels, codes) in enumerate(zip(LEVELS, c)):
        columns[f"category_{index}"] = pd.Categorical.from_codes(codes, [f"level {code}" for code in range(levels)])
    return pd.DataFrame(columns), y


def skill(probabilities, y):
    return 1 - peers.log_loss(probabilities, y) / peers.log_loss(peers.class_prior(None, y)(y), y)


def as_good(y):
    """Two models cannot give the same answers, so ours must be about as good on new rows, or better.

    One fold of a small table is a rough guide. `test_quality` has the comparison.
    """

    def check(ours, theirs):
        assert skill(ours, y) > skill(theirs, y) - 0.1

    return check


def fitting(X, y, new_X, new_y):
    contenders = {name: partial(fit, X, y) for name, fit in FITS.items()}
    return Race(contenders, lambda ours, theirs: as_good(new_y)(ours(new_X), theirs(new_X)))


def fitting_mixed(rows):
    return fitting(*mixed_table(rows), *mixed_table(100_000, seed=1))


def fitting_public(table):
    X, y = load(table)
    train, test = folds_of(y)[0]
    return fitting(X.iloc[train], y[train], X.iloc[test], y[test])


@cache
def fitted_on_a_million():
    X, y = mixed_table(1_000_000)
    return fb.AdditiveClassifier().fit(X, y), peers.lightgbm_model(X, y)


def scoring():
    X, y = mixed_table(1_000_000, seed=1)
    ours, theirs = fitted_on_a_million()
    return Race({OURS: partial(ours.predict_proba, X), DEFAULTS: partial(theirs.predict_proba, X)}, as_good(y))


def parquet_to_parquet():
    source, scored, bare = (Path(FOLDER.name, f"{name}.parquet") for name in ("rows", "scored", "bare"))
    mixed_table(2_000_000, seed=1)[0].to_parquet(source)
    model, _ = fitted_on_a_million()

    def score():
        fb.score_file(model, source, scored)
        return scored

    scores = pq.read_table(score())

    def floor():
        pq.read_table(source, use_threads=False)
        pq.write_table(scores, bare, use_dictionary=["prediction"], compression={"prediction": "snappy"})
        return bare

    return Race({OURS: score, FLOOR: floor}, lambda *files: close()(*(pq.read_table(file)["p_1"] for file in files)))


@races(
    [
        Job("additive fit, 1M x 20 mixed", {DEFAULTS: 5}, partial(fitting_mixed, 1_000_000)),
        Job("additive fit, 30,000 x 20 mixed", {STOPPED_EARLY: 2, EBM: 50}, partial(fitting_mixed, 30_000)),
        Job("additive fit, 1,000 x 20 mixed", {STOPPED_EARLY: 2}, partial(fitting_mixed, 1000)),
        *(
            Job(f"additive fit, {table.name}", {STOPPED_EARLY: 2}, partial(fitting_public, table))
            for table in MAIN
            if table.name in RACED
        ),
        Job("additive scoring, 1M x 20 mixed", {DEFAULTS: 40}, scoring),
        Job("additive scoring, 2M rows, Parquet to Parquet", {FLOOR: 1 / 2}, parquet_to_parquet),
    ]
)
def test_additive(benchmark, job, contender):
    run(benchmark, job, contender)


def test_against_compiled_trees(note, tmp_path):
    python = os.environ.get("LLEAVES_PYTHON")
    if not python:
        pytest.skip("LLEAVES_PYTHON does not name an interpreter that has lleaves")
    ours, theirs = fitted_on_a_million()
    X, _ = mixed_table(1_000_000, seed=1)
    encoded = np.column_stack([column.cat.codes if column.dtype == "category" else column for _, column in X.items()])
    files = [tmp_path / name for name in ("trees.txt", "rows.npy", "answers.npy")]
    theirs.booster_.save_model(files[0])
    np.save(files[1], encoded)

    script = Path(__file__).with_name("lleaves_timing.py")
    their_seconds = float(subprocess.run([python, script, *files], check=True, capture_output=True).stdout)
    close(1e-6)(np.load(files[2])[:10_000], theirs.predict_proba(X[:10_000])[:, 1])
    seconds = best(partial(ours.predict_proba, X))
    times = f"{figure(1000 * seconds)} ms | {figure(1000 * their_seconds)} ms | {figure(their_seconds / seconds)}x"
    verdict = "" if their_seconds >= 5 * seconds else ", missed"
    note(f"| additive scoring, 1M x 20 mixed | lleaves | {times} | 5x{verdict} |")


def threaded(rows, fit):
    X, y = mixed_table(rows)
    model = fb.AdditiveClassifier().fit(X, y)
    return on_threads(lambda: model.fit(X, y).predict_proba(X[:100]) if fit else model.predict_proba(X))


@pytest.mark.all_cores
@races(
    [
        Job("additive fit, 1M rows, two threads", {"one thread": 1.6}, partial(threaded, 1_000_000, fit=True)),
        Job("additive fit, 10M rows, two threads", {"one thread": 1.6}, partial(threaded, 10_000_000, fit=True)),
        Job("additive scoring, two threads", {"one thread": 1.6}, partial(threaded, 1_000_000, fit=False)),
    ]
)
def test_threads(benchmark, job, contender):
    run(benchmark, job, contender)


@pytest.mark.all_cores
def test_a_table_past_memory(note, monkeypatch):
    new_X, new_y = mixed_table(500_000, seed=100)
    with tempfile.TemporaryDirectory() as folder:
        data = Path(folder, "rows")
        data.mkdir()
        for part in range(50):
            X, y = mixed_table(1_000_000, seed=part)
            pq.write_table(
                pa.table(X.assign(y=y)), data / f"{part}.parquet", use_dictionary=list(X.select_dtypes("category"))
            )
        started = time.perf_counter()
        peak = peak_megabytes("fit", data, "--target", "y", "-o", Path(folder, "model.fbm"))
        seconds = time.perf_counter() - started
        streamed = skill(fb.load(Path(folder, "model.fbm")).predict_proba(new_X), new_y)

    monkeypatch.setattr("fastbayes.classifiers.additive.fitting.sample_size", lambda rows, *_: rows)
    in_memory = skill(peers.additive(*mixed_table(4_000_000))(new_X), new_y)
    note(f"An additive fit of 50M rows, two threads: {seconds:.0f} s and {peak:.0f} MB (target: under 1,000)")
    note(f"Its skill is {streamed:.4f}, and that of sweeps over all of 4M rows {in_memory:.4f} (target: within 0.005)")


@pytest.mark.parametrize(
    ("title", "tables"), [("quality", MAIN), ("further quality", FURTHER)], ids=["main", "further"]
)
def test_quality(note, title, tables):
    skills = []
    for table in tables:
        X, y = load(table)
        losses = np.mean(
            [
                [peers.log_loss(fit(X.iloc[train], y[train])(X.iloc[test]), y[test]) for fit in JUDGED]
                for train, test in folds_of(y)
            ],
            axis=0,
        )
        skills.append(1 - losses / losses[0])
        cells = [f"**{loss:.3f}**" if loss == losses.min() else f"{loss:.3f}" for loss in losses]
        note(f"{title} | {table.name} | {len(X):,} x {X.shape[1]} | {' | '.join(cells)} |")
    note(f"{title} | Mean skill | | {' | '.join(f'{mean:.3f}' for mean in np.mean(skills, axis=0))} |")

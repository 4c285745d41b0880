"""Regression, against scikit-learn and statsmodels."""

import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import statsmodels.api as sm
from sklearn import linear_model
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import fastbayes as fb

from .racing import OURS, Job, Race, close, peak_megabytes, races, run

SKLEARN, STATSMODELS = "scikit-learn", "statsmodels"


def numbers(rows, columns):
    generator = np.random.default_rng(0)
    X = generator.normal(size=(rows, columns))
    return X, X @ generator.normal(size=columns) + generator.normal(size=rows)


def squared(rows, columns, order="C"):
    X, y = numbers(rows, columns)
    X = np.asarray(X, order=order)
    return Race(
        {
            OURS: lambda: fb.LinearRegression().fit(X, y).coef_,
            SKLEARN: lambda: linear_model.LinearRegression().fit(X, y).coef_,
        },
        close(),
    )


def mixed_frame(rows):
    (X, y), generator = numbers(rows, 8), np.random.default_rng(1)
    frame = pd.DataFrame(X).add_prefix("x")
    for levels in (3, 10, 25, 100):
        codes = generator.integers(levels, size=rows)
        frame[f"c{levels}"] = pd.Categorical.from_codes(codes, [f"level {at}" for at in range(levels)])
        y += generator.normal(size=levels)[codes]
    return frame, y


def categorical():
    frame, y = mixed_frame(1_000_000)
    coding = make_column_transformer((OneHotEncoder(drop="first"), list(frame)[8:]), remainder="passthrough")
    contenders = {
        OURS: partial(fb.LinearRegression().fit, frame, y),
        SKLEARN: partial(make_pipeline(coding, linear_model.LinearRegression()).fit, frame, y),
    }
    return Race(contenders, lambda ours, theirs: close(1e-2)(ours.predict(frame[:1000]), theirs.predict(frame[:1000])))


def absolute(rows, kind):
    X, y = numbers(rows, 10)
    if kind == "tied":
        X, y = X.round(), X.round() @ np.arange(10) + np.random.default_rng(1).integers(-2, 3, rows)
    elif kind == "skewed":
        X, y = np.exp(X), np.exp(X).sum(axis=1) + np.random.default_rng(1).lognormal(size=rows)
    design = sm.add_constant(X)

    def theirs():
        with warnings.catch_warnings(action="ignore"):
            return sm.QuantReg(y, design).fit().params

    def check(ours, theirs):
        assert 1 - 1e-5 < abs(y - ours.predict(X)).sum() / abs(y - design @ theirs).sum() < 1 + 1e-9

    return Race({OURS: partial(fb.LinearRegression("absolute").fit, X, y), STATSMODELS: theirs}, check)


@races(
    [
        *(
            Job(f"squared error, 1M x 32, {order}", {SKLEARN: 8}, partial(squared, 1_000_000, 32, order))
            for order in "CF"
        ),
        *(
            Job(f"squared error, {n:,} x {p}", {SKLEARN: 2}, partial(squared, n, p))
            for n, p in [(1000, 10), (1_000_000, 3), (50_000, 300)]
        ),
        Job("squared error, 1M rows, 8 numbers and 4 categorical columns", {SKLEARN: 10}, categorical),
        *(
            Job(
                f"absolute error, {rows:,} x 10, {kind}",
                {STATSMODELS: 10 if kind == "normal" else 3},
                partial(absolute, rows, kind),
            )
            for rows in (100_000, 1_000_000)
            for kind in ("normal", "tied", "skewed")
        ),
    ]
)
def test_regression(benchmark, job, contender):
    run(benchmark, job, contender)


@pytest.mark.all_cores
@pytest.mark.parametrize("millions", [5, 50])
def test_peak_memory(note, millions):
    frame, y = mixed_frame(1_000_000)
    million = pa.table(frame.iloc[:, 5:].assign(y=y))
    with tempfile.TemporaryDirectory() as folder:
        with pq.ParquetWriter(data := Path(folder, "data.parquet"), million.schema) as writer:
            for _ in range(millions):
                writer.write_table(million)
        peak = peak_megabytes("fit", data, "-t", "y", "--model", "regression", "-o", Path(folder, "model.fbm"))
    note(f"Peak memory of a regression on {millions}M rows, two threads: {peak:.0f} MB (target: flat)")

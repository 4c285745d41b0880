"""Every kind of job through every interface, beside the cost of reading its input; and at ten times the size."""

import tempfile
import timeit
import tracemalloc
from functools import cache, partial
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import fastbayes as fb
from tests.network.reference import random_network

pytestmark = pytest.mark.filterwarnings("ignore::fastbayes.FastBayesWarning")
FOLDER = tempfile.TemporaryDirectory()


def make_table(rows, columns=12, classes=3, categories=8, text=True):
    """Half of the columns are numbers, and half plain strings or their codes."""
    generator = np.random.default_rng(0)
    y, found = generator.integers(classes, size=rows), {}
    for at in range(0, columns, 2):
        codes = (generator.integers(categories, size=rows) + y * (generator.random(rows) < 0.2)) % categories
        found[f"x{at}"] = generator.normal(size=rows) + y / classes
        found[f"x{at + 1}"] = pa.array([f"value {code}" for code in range(categories)]).take(codes) if text else codes
    return pa.table(found | {"y": y})


@cache
def interfaces(rows):
    table, parquet, text = make_table(rows), Path(FOLDER.name, f"{rows}.parquet"), Path(FOLDER.name, f"{rows}.csv")
    pq.write_table(table, parquet)
    pa.csv.write_csv(table, text)
    array = make_table(rows, text=False).drop_columns("y").to_pandas().to_numpy(float)
    return {
        "NumPy": array,
        "pandas": table.to_pandas(),
        "Polars": pl.from_arrow(table),
        "Arrow": table,
        "Parquet": parquet,
        "CSV": text,
    }


MODELS = {
    "naive Bayes": fb.NaiveBayes,
    "TAN": fb.NetworkClassifier,
    "regression": fb.LinearRegression,
    "tree": partial(fb.NeuralTreeClassifier, max_steps=100, max_depth=5),
}


def best(call):
    first = timeit.timeit(call, number=1)
    return min(timeit.repeat(call, number=1, repeat=20 if first < 0.02 else 1))


def row_of(title, rows, seconds):
    return (
        f"| {title} | {rows:,} | "
        + " | ".join("" if own is None else f"{own * 1e3:,.{2 if own < 0.01 else 0}f}" for own in seconds)
        + " |"
    )


@pytest.mark.parametrize("rows", [1, 1000, 1_000_000])
def test_interfaces(note, rows):
    """In milliseconds."""
    sources, labels = interfaces(rows), interfaces(rows)["Arrow"]["y"].to_numpy()
    readers = {"Parquet": partial(pq.read_table, use_threads=False), "CSV": pa.csv.read_csv}
    note(
        row_of(
            "pyarrow's bare read",
            rows,
            [best(partial(readers[name], own)) if name in readers else None for name, own in sources.items()],
        )
    )
    for title, make in MODELS.items():
        training = interfaces(1000)
        by_name, by_place = make().fit(training["Arrow"], "y"), make().fit(training["NumPy"], training["Arrow"]["y"])
        models = [by_place if name == "NumPy" else by_name for name in sources]
        note(
            row_of(
                f"score, {title}",
                rows,
                [best(partial(model.predict, own)) for model, own in zip(models, sources.values())],
            )
        )
        if rows > 1 and title != "tree":
            jobs = (partial(make().fit, own, labels if name == "NumPy" else "y") for name, own in sources.items())
            note(row_of(f"fit, {title}", rows, map(best, jobs)))


def on_table(job, **shape):
    return partial(job, make_table(**{"rows": 20_000} | shape))


def fit_and_score(make):
    return lambda table: make().fit(table, "y").predict(table)


def on_network(job, nodes):
    network = random_network(0, nodes, 0, [2, 3], 1)
    return partial(job, network, network.sample(200, seed=0).select(range(0, nodes, 2)))


GROWTH = {
    **{
        f"{title}, {axis} from {size:,}": lambda times, make=make, axis=axis, size=size: on_table(
            fit_and_score(make), **{axis: size * times}
        )
        for title, make in list(MODELS.items())[:3]
        for axis, size in [("rows", 100_000), ("columns", 40), ("classes", 30)]
    },
    "naive Bayes, categories from 10,000": lambda times: on_table(
        fit_and_score(fb.NaiveBayes), rows=400_000, columns=2, categories=10_000 * times
    ),
    "structure, columns from 20": lambda times: on_table(fb.learn_structure, columns=20 * times),
    "marginals, nodes from 500": lambda times: on_network(lambda network, _: network.marginals(), 500 * times),
    "log-likelihood of rows, nodes from 500": lambda times: on_network(
        lambda network, rows: network.log_likelihood(rows), 500 * times
    ),
    "sampling, nodes from 500": lambda times: on_network(lambda network, _: network.sample(10_000), 500 * times),
}


@pytest.mark.parametrize("name", GROWTH)
def test_ten_times_the_size(note, name):
    found = []
    for times in (1, 10):
        seconds = best(job := GROWTH[name](times))
        tracemalloc.start()
        job()
        found.append((seconds, tracemalloc.get_traced_memory()[1]))
        tracemalloc.stop()
    (seconds, memory), (more_seconds, more_memory) = found
    note(
        f"| {name} | {seconds * 1e3:,.1f} ms | {more_seconds / seconds:.1f}x | {memory / 2**20:,.1f} MB | "
        f"{more_memory / memory:.1f}x |"
    )

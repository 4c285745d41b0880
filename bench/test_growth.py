"""Time and memory at ten times the rows, columns, classes and nodes."""

import tracemalloc
from functools import partial

import pytest

import fastbayes as fb
from tests.network.reference import random_network

from .racing import best
from .test_interfaces import make_table

pytestmark = pytest.mark.filterwarnings("ignore::fastbayes.FastBayesWarning")
MODELS = {"naive Bayes": fb.NaiveBayes, "TAN": fb.NetworkClassifier, "regression": fb.LinearRegression}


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
        for title, make in MODELS.items()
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
        f"growth | {name} | {seconds * 1e3:,.1f} ms | {more_seconds / seconds:.1f}x | {memory / 2**20:,.1f} MB | "
        f"{more_memory / memory:.1f}x |"
    )

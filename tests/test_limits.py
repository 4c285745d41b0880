"""Each stated limit, from both sides."""

import numpy as np
import pytest

import fastbayes as fb
from tests.network.reference import binary


def coins(count):
    return binary({}, **{f"c{at}": 0.5 for at in range(count)})


def family(parents):
    states = dict.fromkeys(names := [f"p{at}" for at in range(parents)], ("only",))
    return fb.Network(states | {"child": [0]}, {"child": names}, dict.fromkeys(names, (1,)) | {"child": [[1]]})


def twice(count):
    return np.arange(2 * count) % count


LIMITS = {
    "variables": (20_000, coins),
    "parents": (31, family),
    "cells of a sampled joint": (
        16,
        lambda n: (own := coins(n)).query(own.variables, method="rejection", samples=1000),
    ),
    "sampled bytes": (2**10, lambda n: (setattr(own := coins(1), "memory_limit", 2**10), own.sample(n))),
    "classes": (10_000, lambda n: fb.NaiveBayes("gaussian").fit({"x": twice(n)}, twice(n))),
    "classes of a tree": (
        200,
        lambda n: fb.NeuralTreeClassifier(max_steps=1, max_depth=1).fit({"x": twice(n)}, twice(n)),
    ),
    "states": (65_000, lambda n: fb.entropy({"x": twice(n)}, "x", kinds={"x": "categorical"})),
    "coefficients": (
        5000,
        lambda n: fb.LinearRegression(kinds={"x": "categorical"}).partial_fit({"x": twice(n)}, twice(n)),
    ),
}


@pytest.mark.parametrize("name", LIMITS)
def test_a_job_at_the_limit_runs_and_one_past_it_is_refused(name):
    limit, job = LIMITS[name]
    job(limit)
    with pytest.raises(fb.TooLargeError):
        job(limit + 1)

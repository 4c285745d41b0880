"""Compile the kernels ahead of use, by running a small job of each kind."""

from collections.abc import Callable

import numpy as np

import fastbayes as fb

from .randomness import generator_for


def compile_kernels(on_step: Callable[[], None] | None = None) -> None:
    """Fill the kernel cache, as for a container image. It takes about a minute, and a moment once it is full."""
    X = generator_for(0).integers(4, size=(200, 3)).astype(float)
    y, gappy = X[:, 0] > 1, np.where(X == 3, np.nan, X)
    cuts, text = {"x0": [1.5]}, {"words": ["a b", "b c"]}
    network = fb.Network({"a": [0, 1], "b": [0, 1]}, {"b": "a"}, {"a": [0.5, 0.5], "b": [[0.9, 0.1], [0.2, 0.8]]})
    jobs: list[Callable[[], object]] = [
        lambda: fb.evaluate(fb.NaiveBayes(kinds=cuts | {"x1": "gaussian"}).fit(gappy, y), gappy, y),
        lambda: fb.NaiveBayes(kinds={"words": "text"}).fit(text, [0, 1]).predict(text),
        lambda: fb.NaiveBayes().fit({"text": y.astype(str)}, y),
        lambda: fb.MultinomialNB().fit(X, y).predict(X),
        lambda: [network.sample(1, {"b": 1}), network.posteriors({"b": [1]}), network.posteriors({"b": [1]}, "a")],
        lambda: [network.query("a", {"b": 1}, method, samples=1000) for method in ("likelihood_weighting", "gibbs")],
        lambda: [fb.learn_structure(gappy, method=method) for method in ("iterated", "exact", "pc")],
        lambda: [fb.independent(X, "x0", "x1"), fb.NetworkClassifier(kinds=cuts).fit(gappy, y).predict(gappy)],
        lambda: fb.NeuralTreeClassifier(max_steps=50).fit(X, y).predict(X),
        lambda: fb.LinearRegression("absolute").fit(X, X[:, 0]).predict(X),
    ]
    for job in jobs:
        job()
        if on_step:
            on_step()

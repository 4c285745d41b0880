"""Naive Bayes on arrays and Arrow tables, against scikit-learn and JAX."""

from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer

import fastbayes as fb

from .racing import OURS, Job, Race, close, races, run

PEER = "scikit-learn"
MAIN_SHAPE = 1_000_000, 32, 5
OTHER_SHAPES = [
    (1_000, 4, 2),
    (1_000, 32, 5),
    (1_000, 1_000, 2),
    (1_000_000, 4, 2),
    (20_000, 1_000, 10),
    (100_000, 32, 100),
]


def make_data(kind, rows, columns, classes):
    generator = np.random.default_rng(0)
    y = generator.integers(classes, size=rows)
    X = generator.normal(size=(rows, columns)) + generator.normal(scale=0.3, size=(classes, columns))[y]
    return ((X * 2 + 5).clip(0, 9).astype(np.int64) if kind == "categorical" else X), y


def make_models(kind):
    """Ours and the peer's. "bins" is our default, which does more work in a fit than equal frequencies."""
    if kind == "gaussian":
        return fb.NaiveBayes("gaussian"), GaussianNB(var_smoothing=0)
    if kind == "categorical":
        return fb.NaiveBayes("categorical"), CategoricalNB()
    binning = KBinsDiscretizer(10, encode="ordinal", quantile_method="averaged_inverted_cdf", random_state=0)
    return fb.NaiveBayes(kind), make_pipeline(binning, CategoricalNB())


def in_form(X, form):
    """The data for us, and for the peer, which gets whichever array a user of that form would have."""
    if form == "C":
        return X, X
    X = np.asfortranarray(X)
    names = [f"x{column}" for column in range(X.shape[1])]
    if form == "Arrow":
        return pa.table(dict(zip(names, X.T))), X
    return (pd.DataFrame(X, columns=names), X) if form == "pandas" else (X, X)


def fitting(kind, shape, form):
    X, y = make_data(kind, *shape)
    (ours, peer), (mine, theirs) = make_models(kind), in_form(X, form)

    def check(ours, peer):
        sample = X[:10_000]
        if kind in ("gaussian", "categorical"):
            close()(ours.predict_proba(sample), peer.predict_proba(sample))
        else:  # the cut points differ, so ours are checked by giving them to the peer's counting
            cuts = [attribute.cuts for attribute in ours.attributes_.values()]
            codes = np.column_stack([own.searchsorted(x) for own, x in zip(cuts, X.T)])
            close()(ours.predict_proba(sample), CategoricalNB().fit(codes, y).predict_proba(codes[:10_000]))

    return Race({OURS: lambda: ours.fit(mine, y), PEER: lambda: peer.fit(theirs, y)}, check)


def scoring(kind, shape, form, rows=None, gaps=0.0):
    X, y = make_data(kind, *shape)
    ours, peer = make_models(kind)
    peer.fit(X, y)
    if kind == "quantile":  # the same cut points; a value on a cut goes up for the peer, and down for us
        cuts = [np.nextafter(edges[1:-1], -np.inf) for edges in peer[0].bin_edges_]
        ours = fb.NaiveBayes(kinds=dict(enumerate(cuts)))
    ours.fit(X, y)
    (mine, theirs), check = in_form(X[:rows], form), close()
    if gaps:  # the peer refuses gaps, so it scores the complete table, and the first rows are left complete
        holes = np.random.default_rng(1).random(X.shape) < gaps
        holes[:1000] = False
        mine = np.where(holes, np.nan, X)

        def check(ours, peer):
            close()(ours[:1000], peer[:1000])

    contenders = {OURS: lambda: ours.predict_proba(mine), PEER: lambda: peer.predict_proba(theirs)}
    if kind == "gaussian" and shape == MAIN_SHAPE and not gaps and not rows:
        contenders |= jax_contenders(peer, theirs)
    return Race(contenders, check)


def jax_contenders(model, X):
    """Two jitted forms. The input is on the device beforehand, and compilation is not timed."""
    import jax
    import jax.numpy as jnp

    mean, precision = jnp.asarray(model.theta_), jnp.asarray(0.5 / model.var_)
    constant = jnp.asarray(np.log(model.class_prior_) - 0.5 * np.log(2 * np.pi * model.var_).sum(axis=1))

    def broadcast(X):
        return jax.nn.softmax(constant - ((X[:, None, :] - mean) ** 2 * precision).sum(axis=2))

    def products(X):
        squares = (X * X) @ precision.T - X @ (2 * mean * precision).T + (mean * mean * precision).sum(axis=1)
        return jax.nn.softmax(constant - squares)

    X = jnp.asarray(X)
    forms = {"JAX, broadcast": jax.jit(broadcast), "JAX, matrix products": jax.jit(products)}
    return {name: lambda form=form: form(X).block_until_ready() for name, form in forms.items()}


def jobs():
    jax = {"JAX, broadcast": 2, "JAX, matrix products": 2}
    for kind, target in {"gaussian": 15, "categorical": 20, "quantile": 20}.items():
        for form in ("C", "F", "Arrow", "pandas"):
            targets = {PEER: target} | (jax if kind == "gaussian" else {})
            yield Job(f"score {kind}, 1M x 32, {form}", targets, partial(scoring, kind, MAIN_SHAPE, form))
        yield Job(f"score {kind}, one row", {PEER: 10}, partial(scoring, kind, (10_000, 32, 5), "C", rows=1))
        yield Job(f"score {kind}, 20% gaps", {PEER: 4}, partial(scoring, kind, MAIN_SHAPE, "C", gaps=0.2))
    for kind, target in {"gaussian": 25, "categorical": 100, "bins": 10}.items():
        for form in ("C", "F", "Arrow"):
            yield Job(f"fit {kind}, 1M x 32, {form}", {PEER: target}, partial(fitting, kind, MAIN_SHAPE, form))
    for shape in OTHER_SHAPES:
        size = "{:,} x {:,}, {} classes".format(*shape)
        for kind in ("gaussian", "categorical", "quantile"):
            yield Job(f"score {kind}, {size}", {PEER: 4}, partial(scoring, kind, shape, "C"))
        for kind in ("gaussian", "categorical", "bins"):
            yield Job(f"fit {kind}, {size}", {PEER: 4}, partial(fitting, kind, shape, "C"))


@races(jobs())
def test_naive_bayes(benchmark, job, contender):
    run(benchmark, job, contender)

"""Awkward shapes: wide DataFrames, very many classes and categories, thousands of variables, and complete rows."""

from functools import partial

import numpy as np
import pandas as pd
from sklearn import linear_model, naive_bayes, preprocessing
from sklearn.pipeline import make_pipeline

import fastbayes as fb

from .agrum import PYAGRUM
from .bnlearn import BNLEARN, evaluate
from .racing import OURS, Job, Race, close, races, run
from .test_inference import all_marginals_of, network_called, posterior_per_row_of
from .test_learning import as_model, send_rows
from .test_naive_bayes import make_data

SKLEARN = "scikit-learn"


def against_sklearn(ours, theirs, X, y, fit):
    models = {OURS: ours.fit(X, y), SKLEARN: theirs.fit(X, y)}
    method = "predict_proba" if hasattr(theirs, "predict_proba") else "predict"
    if not fit:
        return Race({who: partial(getattr(model, method), X) for who, model in models.items()}, close())
    contenders = {who: partial(model.fit, X, y) for who, model in models.items()}
    return Race(contenders, lambda *both: close()(*(getattr(model, method)(X[:100]) for model in both)))


def frame(regression, shape, fit):
    X, y = make_data("gaussian", *shape)
    peer = linear_model.LinearRegression() if regression else naive_bayes.GaussianNB(var_smoothing=0)
    ours = fb.LinearRegression() if regression else fb.NaiveBayes("gaussian")
    return against_sklearn(ours, peer, pd.DataFrame(X).add_prefix("column "), y, fit)


def many_categories(text, fit):
    generator = np.random.default_rng(0)
    X, y = (
        pd.DataFrame(generator.integers(100_000, size=(1_000_000, 2)), columns=["a", "b"]),
        generator.integers(3, size=1_000_000),
    )
    peer = make_pipeline(preprocessing.OrdinalEncoder(), naive_bayes.CategoricalNB())
    return against_sklearn(fb.NaiveBayes("categorical"), peer, "item " + X.astype(str) if text else X, y, fit)


def generated(nodes):
    """Each variable has at most two parents, among the ten before it."""
    generator = np.random.default_rng(0)
    parents = {
        f"v{at}": [f"v{at - back}" for back in generator.permutation(10)[:2] + 1 if back <= at] for at in range(nodes)
    }
    tables = {name: generator.dirichlet([1, 1], [2] * len(own)) for name, own in parents.items()}
    return fb.Network(dict.fromkeys(parents, ("no", "yes")), parents, tables)


def tan(fit):
    send_rows(table := network_called("alarm").sample(200_000, seed=0))
    model, target = fb.NetworkClassifier(alpha=0).fit(table, "LVFAILURE"), "LVFAILURE"
    evaluate(f"{(fitting := f'tan <- bn.fit(tree.bayes(rows, {target!r}), rows)')}; 0")
    scoring = f"mean(predict(tan, rows) == rows${target})"
    if fit:
        contenders = {OURS: partial(model.fit, table, target), BNLEARN: partial(evaluate, f"{fitting}; 0")}
    else:
        contenders = {OURS: partial(model.predict, table), BNLEARN: partial(evaluate, scoring)}
    return Race(contenders, lambda *_: close(1e-4)(model.score(table), evaluate(scoring)[0]))


def likelihood(name):
    send_rows(table := network_called(name).sample(200_000, seed=0))
    network = fb.learn_parameters(graph := network_called(name).graph, table, 0)
    evaluate(f"net <- bn.fit({as_model(graph)}, rows); 0")
    contenders = {
        OURS: lambda: network.log_likelihood(table).mean(),
        BNLEARN: lambda: evaluate("mean(logLik(net, rows, by.sample = TRUE))")[0],
    }
    return Race(contenders, close())


def jobs():
    for verb, fit in {"fit": True, "score": False}.items():
        for regression, shape in [
            (False, (1000, 1000, 2)),
            (False, (5000, 10_000, 3)),
            (False, (100_000, 20, 500)),
            (True, (5000, 1000, 2)),
        ]:
            size = "{:,} x {:,}".format(*shape) + f", {shape[2]} classes" * (not regression)
            yield Job(
                f"{verb} {'regression' if regression else 'gaussian'}, pandas, {size}",
                {SKLEARN: 2},
                partial(frame, regression, shape, fit),
            )
        for kind in ("numbers", "strings"):
            yield Job(
                f"{verb} 1M x 2 {kind} of 100,000 categories",
                {SKLEARN: 2},
                partial(many_categories, kind == "strings", fit),
            )
        yield Job(f"{verb} TAN, alarm, 200,000 rows", {BNLEARN: 2}, partial(tan, fit))
    for name in ("alarm", "andes"):
        yield Job(f"log-likelihood, {name}, 200,000 complete rows", {BNLEARN: 2}, partial(likelihood, name))
    yield Job("all marginals, 3,000 generated variables", {PYAGRUM: 2}, lambda: all_marginals_of(generated(3000)))
    yield Job(
        "a posterior for each row, 3,000 generated variables",
        {PYAGRUM: 2},
        lambda: posterior_per_row_of(generated(3000), 500, 0.5),
    )


@races(jobs())
def test_shapes(benchmark, job, contender):
    run(benchmark, job, contender)

"""Every kind of job through every interface, beside scikit-learn or, without a peer, the cost of reading its input."""

import pickle
import tempfile
from functools import cache, partial
from itertools import cycle
from pathlib import Path

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import fastbayes as fb

from . import scripts
from .racing import best, close, command, figure

pytestmark = [
    pytest.mark.filterwarnings("ignore::fastbayes.FastBayesWarning"),
    pytest.mark.parametrize("rows", [1, 1000, 1_000_000]),
]
FOLDER = tempfile.TemporaryDirectory()
MODEL, THEIR_MODEL, OUT = (Path(FOLDER.name, name) for name in ("model.fbm", "model.pickle", "out.parquet"))
KINDS = dict.fromkeys(scripts.TEXT, "categorical")
MODELS = {  # ours, its options on the command line, and the peer
    "naive Bayes": (partial(fb.NaiveBayes, "gaussian"), ["--continuous", "gaussian"], scripts.NaiveBayes),
    "regression": (fb.LinearRegression, ["--model", "regression"], scripts.Regression),
    "tree": (partial(fb.NeuralTreeClassifier, max_steps=100, max_depth=5), None, scripts.Tree),
    "TAN": (fb.NetworkClassifier, ["--model", "tan"], None),
}


def make_table(rows, columns=12, classes=3, categories=8, text=True, seed=0):
    """Half of the columns are numbers, and half plain strings or their codes."""
    generator = np.random.default_rng(seed)
    y, found = generator.integers(classes, size=rows), {}
    for at in range(0, columns, 2):
        codes = (generator.integers(categories, size=rows) + y * (generator.random(rows) < 0.2)) % categories
        found[f"x{at}"] = generator.normal(size=rows) + y / classes
        found[f"x{at + 1}"] = pa.array([f"value {code}" for code in range(categories)]).take(codes) if text else codes
    return pa.table(found | {"y": y})


@cache
def interfaces(rows, seed=0):
    table, parquet, text = (
        make_table(rows, seed=seed),
        *(Path(FOLDER.name, f"{rows}-{seed}.{kind}") for kind in ("parquet", "csv")),
    )
    pq.write_table(table, parquet)
    pa.csv.write_csv(table, text)
    array = make_table(rows, text=False, seed=seed).drop_columns("y").to_pandas().to_numpy(float)
    in_memory = {"NumPy": array, "pandas": table.to_pandas(), "Polars": pl.from_arrow(table), "Arrow": table}
    return in_memory | {"Parquet": parquet, "CSV": text}


def target(rows, interface):
    return interfaces(rows)["Arrow"]["y"].to_numpy() if interface == "NumPy" else "y"


def fit(title, rows, interface):
    return MODELS[title][0](kinds=KINDS if interface == "NumPy" else None).fit(
        interfaces(rows)[interface], target(rows, interface)
    )


def ours_by_command(*arguments):
    return partial(command, "-m", "fastbayes", *arguments)


def in_turn(job, rows, interface):
    """On two tables in turn, since a model remembers the last strings that it matched. Large ones differ by batch."""
    tables = cycle(
        [interfaces(rows)[interface], interfaces(rows, 1)[interface] if rows < 10_000 else interfaces(rows)[interface]]
    )
    return lambda: job(next(tables))


def report(note, job, rows, ours, theirs=()):
    """Milliseconds, and the peer's time over ours."""
    seconds = [call and best(call) for call in ours]
    cells = [figure(own * 1e3) if own else "" for own in seconds]
    for at, call in enumerate(theirs):
        cells[at] += f" ({best(call) / seconds[at]:.1f}x)"
    note(f"interfaces | {job}, {rows:,} row{'s' * (rows > 1)} | {' | '.join(cells)} |")


def test_reading(note, rows):
    files = [partial(scripts.read, own) if isinstance(own, Path) else None for own in interfaces(rows).values()]
    report(note, "pyarrow's bare read", rows, [*files, None])


@pytest.mark.parametrize("title", MODELS)
def test_scoring(note, rows, title):
    sources, peer, theirs = interfaces(rows), MODELS[title][2], []
    by_name, by_place = fit(title, 1000, "Arrow"), fit(title, 1000, "NumPy")
    ours = [in_turn((by_place if name == "NumPy" else by_name).predict, rows, name) for name in sources]
    by_name.save(MODEL)
    if peer:
        peer = peer().fit(*scripts.arrays(interfaces(1000)["Arrow"]))
        theirs = [in_turn(lambda own: peer.predict(*scripts.arrays(own)[:2]), rows, name) for name in sources]
        for mine, other in zip(ours, theirs if title != "tree" else ()):  # the trees differ, but for their depth
            close()(mine(), other())
        THEIR_MODEL.write_bytes(pickle.dumps(peer))
        theirs.append(partial(command, "-m", "bench.scripts", "score", THEIR_MODEL, sources["Parquet"], OUT))
    report(
        note, f"score {title}", rows, [*ours, ours_by_command("score", MODEL, sources["Parquet"], "-o", OUT)], theirs
    )


@pytest.mark.parametrize("title", ["naive Bayes", "regression", "TAN"])
def test_fitting(note, rows, title):
    if rows == 1:
        pytest.skip("nothing is learned from one row")
    sources, (_, options, peer), theirs = interfaces(rows), MODELS[title], []
    ours = [partial(fit, title, rows, name) for name in sources]
    if peer:
        theirs = [lambda name=name: peer().fit(*scripts.arrays(sources[name], target(rows, name))) for name in sources]
        few = interfaces(1000)["Arrow"]
        close()(ours[3]().predict(few), theirs[3]().predict(*scripts.arrays(few)[:2]))
        theirs.append(partial(command, "-m", "bench.scripts", "fit", peer.__name__, sources["Parquet"], THEIR_MODEL))
    ours.append(ours_by_command("fit", sources["Parquet"], "--target", "y", "-o", MODEL, *options))
    report(note, f"fit {title}", rows, ours, theirs)


def network_for(interface):
    """Over all columns but y. Each has the two before it as parents."""
    names = [f"x{at}" for at in range(12)]
    return fb.learn_parameters(
        {name: names[max(0, at - 2) : at] for at, name in enumerate(names)}, interfaces(1000)[interface]
    )


NETWORK_JOBS = {
    "log-likelihood": (lambda network, data: network.log_likelihood(data), None),
    "impute": (lambda network, data: network.impute(data), None),
    "learn parameters": (fb.learn_parameters, ["learn", "--structure", MODEL, "-o", OUT.with_suffix(".fbm")]),
    "learn structure": (lambda _, data: fb.learn_structure(data), ["learn", "-o", OUT.with_suffix(".fbm")]),
    "information of all pairs": (lambda _, data: fb.information_matrix(data), ["info"]),
}


@pytest.mark.parametrize("title", NETWORK_JOBS)
def test_networks(note, rows, title):
    sources, (job, arguments) = interfaces(rows), NETWORK_JOBS[title]
    if rows == 1 and arguments:
        pytest.skip("nothing is learned from one row")
    network_for("Arrow").save(MODEL)
    ours = [in_turn(partial(job, network_for("NumPy" if name == "NumPy" else "Arrow")), rows, name) for name in sources]
    report(note, title, rows, [*ours, arguments and ours_by_command(*arguments, sources["Parquet"])])

"""Monte Carlo, against bnlearn and pyAgrum."""

import tempfile
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from tests.network.peers import agrum_network, gum
from tests.public_data import public

from .agrum import PYAGRUM
from .bnlearn import BNLEARN, evaluate, send_network
from .racing import OURS, Job, Race, close, on_threads, peak_megabytes, races, run
from .test_inference import central, network_called

SAMPLES = {"alarm": 2_000_000, "hepar2": 1_000_000, "andes": 300_000, "munin": 100_000}


def question(network):
    """A central variable's likeliest state, given three leaves of a sampled row: first, those that descend from it."""
    row, target = network.sample(1, seed=0).to_pylist()[0], central(network)
    leaves = sorted(network.graph.leaves, key=lambda leaf: leaf not in network.graph.descendants(target))[:3]
    exact = network.query(target, evidence := {leaf: row[leaf] for leaf in leaves})
    return target, exact.states[exact.values.argmax()], evidence, exact.values.max()


def forward(name):
    network, rows = network_called(name), SAMPLES[name]
    send_network(network)
    target = central(network)
    first = f'mean(as.integer(rows[["{target}"]][1:100000]) == 1)'

    def check(ours, theirs):
        close(0.01)(np.mean(ours[target].chunk(0).indices.to_numpy() == 0), theirs)

    return Race(
        {OURS: partial(network.sample, rows), BNLEARN: partial(evaluate, f"rows <- rbn(net, {rows}); {first}")}, check
    )


def weighted(name, method):
    network, samples = network_called(name), SAMPLES[name]
    target, state, evidence, _ = question(network)
    send_network(network)
    if method == "rejection":
        given = " & ".join(f'(`{leaf}` == "{own}")' for leaf, own in evidence.items()) + ', method = "ls"'
    else:
        given = "list(" + ", ".join(f'`{leaf}` = "{own}"' for leaf, own in evidence.items()) + '), method = "lw"'
    contenders = {
        OURS: partial(network.query, target, evidence, method, samples=samples),
        BNLEARN: partial(evaluate, f'cpquery(net, `{target}` == "{state}", {given}, n = {samples}, batch = 50000)'),
    }
    return Race(contenders, lambda ours, theirs: close(7 * ours.stderr.max())(ours[state], theirs))


def gibbs(name):
    """Effective samples are measured alike on both sides: p (1 - p) over the mean squared error of repeated runs."""
    network, seeds = network_called(name), count()
    target, state, evidence, exact = question(network)
    model = agrum_network(network)

    def theirs():
        engine = gum.GibbsSampling(model)
        engine.setEvidence({leaf: network.states[leaf].index(own) for leaf, own in evidence.items()})
        engine.addTarget(target)
        engine.setEpsilon(1e-300)
        engine.setMaxTime(0.5)
        engine.setBurnIn(10_000 // model.size())
        engine.setMinEpsilonRate(0)
        engine.setMaxIter(10**9)
        engine.makeInference()
        return engine.posterior(target)[network.states[target].index(state)]

    contenders = {OURS: lambda: network.query(target, evidence, "gibbs", seed=next(seeds))[state], PYAGRUM: theirs}
    worth = {
        who: exact * (1 - exact) / np.mean([(call() - exact) ** 2 for _ in range(20)])
        for who, call in contenders.items()
    }
    return Race(contenders, lambda ours, _: close(0.02)(ours, exact), worth)


@races(
    job
    for name in SAMPLES
    for job in (
        Job(f"forward sampling, {name}, {SAMPLES[name]:,} rows", {BNLEARN: 10}, partial(forward, name)),
        Job(f"likelihood weighting, {name}", {BNLEARN: 8}, partial(weighted, name, "likelihood_weighting")),
        Job(f"rejection, {name}", {BNLEARN: 5}, partial(weighted, name, "rejection")),
        Job(f"Gibbs, equal effective samples, {name}", {PYAGRUM: 20}, partial(gibbs, name)),
    )
)
def test_sampling(benchmark, job, contender):
    run(benchmark, job, contender)


def threaded(method):
    network = network_called("hepar2")
    target, _, evidence, _ = question(network)
    if method == "forward":
        return on_threads(lambda: network.sample(4_000_000, seed=0)[target].chunk(0).indices)
    samples = 10**6 if method == "gibbs" else 10**7
    return on_threads(lambda: network.query(target, evidence, method, samples=samples, seed=0).values)


@pytest.mark.all_cores
@races(
    Job(f"{method}, hepar2, two threads", {"one thread": 1.7}, partial(threaded, method))
    for method in ("forward", "likelihood_weighting", "gibbs")
)
def test_threads(benchmark, job, contender):
    run(benchmark, job, contender)


@pytest.mark.all_cores
@pytest.mark.parametrize("millions", [10, 100])
def test_peak_memory(note, millions):
    with tempfile.TemporaryDirectory() as folder:
        peak = peak_megabytes(
            "sample", public("networks/alarm.bif.gz"), "-n", millions * 10**6, "-o", Path(folder, "rows.parquet")
        )
    note(f"Peak memory of sample on {millions}M rows of alarm, two threads: {peak:.0f} MB (target: flat)")

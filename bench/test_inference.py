"""Exact inference, against pyAgrum."""

import gzip
import tempfile
import time
from functools import cache, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

import fastbayes as fb
from tests.network.peers import agrum_network, gum
from tests.public_data import public

from .agrum import PYAGRUM, fastest
from .racing import OURS, Job, Race, close, races, run

FOLDER = tempfile.TemporaryDirectory()
ROWS = {
    "alarm": 200_000,
    "hepar2": 100_000,
    "insurance": 50_000,
    "andes": 5000,
    "pigs": 3000,
    "barley": 2000,
    "munin": 1000,
}


@cache
def network_called(name):
    return fb.load(public(f"networks/{name}.bif.gz"))


def with_gaps(network, rows, share, without=()):
    """Sampled rows as Arrow with this share of cells observed, and the same as state numbers with -1 for a gap."""
    table, generator, columns = network.sample(rows, seed=0), np.random.default_rng(0), {}
    codes = np.array([column.chunk(0).indices for column in table.columns])
    codes[generator.random(codes.shape) >= share] = -1
    for name, own in zip(network.variables, codes):
        if name in without:
            own[:] = -1
        else:
            columns[name] = pa.DictionaryArray.from_arrays(pa.array(own, mask=own < 0), network.states[name])
    return pa.table(columns), codes.T


def evidence_by_id(row):
    return {variable: state for variable, state in enumerate(row.tolist()) if state >= 0}


def evidence_by_name(network, row):
    return {name: states[state] for (name, states), state in zip(network.states.items(), row) if state >= 0}


def central(network):
    """The variable with the largest Markov blanket."""
    return max(network.variables, key=lambda name: len(network.graph.markov_blanket(name)))


def agrum_posteriors(network, target, rows):
    model, wanted, evidence = agrum_network(network), network.variables.index(target), list(map(evidence_by_id, rows))

    def prepare(kind):
        engine = kind(model)
        engine.addTarget(wanted)

        def answer():
            for own in evidence:
                engine.setEvidence(own)
                engine.makeInference()
                yield engine.posterior(wanted).tolist()

        return lambda: np.array(list(answer()))

    return fastest(prepare)


def posterior_per_row(name, share):
    return posterior_per_row_of(network_called(name), ROWS[name], share)


def posterior_per_row_of(network, rows, share):
    table, codes = with_gaps(network, rows, share, [target := central(network)])
    some = max(20, rows // 250)
    return Race(
        {
            OURS: lambda: network.posteriors(table, [target])[target],
            PYAGRUM: agrum_posteriors(network, target, codes[:some]),
        },
        lambda ours, theirs: close()(ours[:some], theirs),
        {OURS: rows, PYAGRUM: some},
    )


def all_marginals(name):
    return all_marginals_of(network_called(name))


def all_marginals_of(network):
    """Four sets of evidence, from none to half of the variables, so that no plan is used twice in a row."""
    model, rows = agrum_network(network), [with_gaps(network, 1, share)[1][0] for share in (0, 0.05, 0.2, 0.5)]
    named, numbered = [evidence_by_name(network, row) for row in rows], list(map(evidence_by_id, rows))

    def prepare(kind):
        engine = kind(model)

        def answer():
            for own in numbered:
                engine.setEvidence(own)
                engine.makeInference()
                yield from (engine.posterior(variable).tolist() for variable in range(model.size()))

        return lambda: list(answer())

    return Race(
        {
            OURS: lambda: [answer.values for own in named for answer in network.marginals(own).values()],
            PYAGRUM: fastest(prepare),
        },
        lambda ours, theirs: close()(np.concatenate(ours), np.concatenate(theirs)),
    )


def single_queries():
    network, observed = network_called("alarm"), ["HRBP", "BP", "CVP", "SAO2"]
    codes = with_gaps(network, 200, 1, set(network.variables) - set(observed))[1]
    evidence = [evidence_by_name(network, row) for row in codes]
    contenders = {
        OURS: lambda: [network.query("HYPOVOLEMIA", own).values for own in evidence],
        PYAGRUM: agrum_posteriors(network, "HYPOVOLEMIA", codes),
    }
    return Race(contenders, close(), {OURS: 200, PYAGRUM: 200})


def loading(name):
    (path := Path(FOLDER.name, f"{name}.bif")).write_bytes(
        gzip.decompress(public(f"networks/{name}.bif.gz").read_bytes())
    )

    def check(ours, theirs):
        for variable, table in ours.tables.items():
            close(1e-6)(np.sort(table, axis=None), np.sort(theirs.cpt(variable).toarray(), axis=None))

    return Race({OURS: partial(fb.load, path), PYAGRUM: partial(gum.loadBN, str(path))}, check)


@races(
    [
        *(
            Job(
                f"a posterior for each row, {name}, {share:.0%} observed",
                {PYAGRUM: target},
                partial(posterior_per_row, name, share),
            )
            for name, target in zip(ROWS, [100, 100, 5, 5, 5, 5, 5])
            for share in (0.2, 0.5, 0.9)
        ),
        *(
            Job(f"all marginals, 4 sets of evidence, {name}", {PYAGRUM: 3}, partial(all_marginals, name))
            for name in ROWS
        ),
        Job("200 single queries, alarm", {PYAGRUM: 10}, single_queries),
        *(Job(f"load {name}.bif", {PYAGRUM: 1}, partial(loading, name)) for name in ("barley", "munin")),
    ]
)
def test_inference(benchmark, job, contender):
    run(benchmark, job, contender)


@pytest.mark.parametrize("name", ["munin1", "link"])
@pytest.mark.parametrize("share", [0, 0.05, 0.2])
def test_wide_networks(note, name, share):
    network, started = network_called(name), time.perf_counter()
    evidence = evidence_by_name(network, with_gaps(network, 1, share)[1][0])
    try:
        outcome = f"{len(network.marginals(evidence))} answers"
    except fb.TooLargeError:
        outcome = "a refusal"
    note(f"All marginals of {name}, {share:.0%} observed: {outcome} in {time.perf_counter() - started:.2f} s")

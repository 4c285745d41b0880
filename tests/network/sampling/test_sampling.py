import numpy as np
import pyarrow.parquet as pq
import pytest

import fastbayes as fb
from fastbayes.network.sampling import posterior as conditioning
from fastbayes.network.sampling import rows as drawing
from fastbayes.network.sampling import sampler
from tests.network.reference import binary, copying, grid, heart, posterior, random_network
from tests.public_data import public

METHODS = pytest.mark.parametrize("method", ["rejection", "likelihood_weighting", "gibbs"])


def codes(table):
    return np.array([column.combine_chunks().indices for column in table.columns])


def check_frequencies(found, expected):
    rows = len(found)
    counts = np.bincount(found, minlength=expected.size)
    assert not counts[expected.ravel() == 0].any()
    assert (abs(counts - rows * expected.ravel()) <= 5 * np.sqrt(rows * expected.ravel()) + 4).all()


@pytest.mark.parametrize("exactly", [True, False])
@pytest.mark.parametrize("seed", range(8))
def test_the_joint_of_samples_given_evidence_is_the_posterior(seed, exactly, monkeypatch):
    monkeypatch.setattr(conditioning, "_MOST_PRODUCTS", 2**24 if exactly else -1)
    network = random_network(seed, size=7)
    row = network.sample(1, seed=0).to_pylist()[0]
    a, b, c, *_ = network.variables
    for evidence in ({}, {a: row[a], b: {0, row[b]}, c: {state: 1 + state for state in network.states[c]}}):
        expected = posterior(network, network.variables, evidence)
        table = network.sample(100_000, evidence, seed=seed)
        assert table.column_names == network.variables
        check_frequencies(np.ravel_multi_index(codes(table), expected.shape), expected)


@pytest.mark.parametrize("name", ["alarm", "hepar2", "andes", "barley", "munin"])
def test_frequencies_on_public_networks(name):
    network = fb.load(public(f"networks/{name}.bif.gz"))
    for found, answer in zip(codes(network.sample(50_000, seed=0)), network.marginals().values()):
        check_frequencies(found, answer.values)


def test_small_probabilities_and_many_states():
    table = np.r_[0, 1e-4, 0, 3e-3, np.full(295, 0.9969 / 295), 0]
    network = fb.Network(
        {"wide": range(300), "narrow": range(5)}, {}, {"wide": table, "narrow": [0, 1e-4, 0.9989, 1e-3, 0]}
    )
    for found, expected in zip(codes(network.sample(2_000_000, seed=0)), network.tables.values()):
        check_frequencies(found, expected)
    assert network.query("wide", {"narrow": 3}, "gibbs", seed=0, samples=1000).values[[0, 2, -1]].sum() == 0


def test_a_seed_gives_the_same_rows_whatever_the_threads_batches_and_guide_tables(monkeypatch, tmp_path):
    network = random_network(1)
    monkeypatch.setenv("FASTBAYES_THREADS", "1")
    expected = codes(network.sample(10_001, seed=5))
    monkeypatch.setenv("FASTBAYES_THREADS", "3")
    for module, name in [
        (drawing, "_BATCH_CELLS"),
        (sampler, "_CHUNK_DRAWS"),
        (sampler, "_MOST_GUIDED_ROWS"),
        (sampler, "_MOST_COMPARED"),
    ]:
        monkeypatch.setattr(module, name, 0)
    network = random_network(1)
    assert np.array_equal(codes(network.sample(20_000, seed=5))[:, :10_001], expected)
    assert np.array_equal(codes(network.sample_batches(10_001, seed=5).read_all()), expected)
    network.sample_file(10_001, tmp_path / "rows.parquet", seed=5)
    assert np.array_equal(pq.read_table(tmp_path / "rows.parquet").to_pandas().to_numpy().T, expected)
    assert not np.array_equal(codes(network.sample(10_001, seed=6)), expected)
    assert len(network.sample(0)) == 0


def test_coins_are_independent_and_numpy_is_untouched():
    before = np.random.get_state()[1].copy()
    a, b = codes(binary({}, A=0.5, B=0.5).sample(100_000, seed=0))
    assert [np.mean(a == b), np.mean(a[1:] == a[:-1])] == pytest.approx([0.5, 0.5], abs=0.006)
    assert np.array_equal(np.random.get_state()[1], before)


def test_sampling_given_impossible_evidence_ends(monkeypatch):
    with pytest.raises(fb.ImpossibleEvidenceError):
        copying().sample(10, {"A": 0, "B": 1})
    monkeypatch.setattr(conditioning, "_MOST_PRODUCTS", -1)
    monkeypatch.setattr(drawing, "_FREE_DRAWS", 10**6)
    with pytest.raises(fb.SamplingError, match="impossible or too rare"):
        copying().sample(10, {"A": 0, "B": 1})


@METHODS
@pytest.mark.parametrize("seed", range(10))
def test_estimates_agree_with_brute_force(method, seed):
    network = random_network(seed)
    row = network.sample(1, seed=0).to_pylist()[0]
    a, b, c, d, *_ = network.variables
    evidence = {a: row[a], b: {0, row[b]}, c: {state: 1 + state for state in network.states[c]}}
    answers = [
        *network.marginals(evidence, method, seed=seed).values(),
        network.query([d, a, c], evidence, method, seed=seed),
    ]
    for answer in answers:
        expected = posterior(network, answer.variables, evidence)
        assert answer.method == method
        assert (abs(answer.values - expected) <= 4.5 * answer.stderr + 1e-12).all()
        assert answer.stderr.max() < 0.02
        assert not answer.values[expected == 0].any()


@METHODS
def test_intervals_cover_the_exact_value_as_often_as_they_say(method):
    network = grid(3, seed=1)
    evidence = {"2,2": 0, "1,2": 1, "2,0": 1}
    exact = network.query("1,1", evidence)[0]
    answers = [network.query("1,1", evidence, method, samples=5000, seed=seed) for seed in range(400)]
    assert 0.92 <= np.mean([abs(answer[0] - exact) <= 1.96 * answer.stderr[0] for answer in answers]) <= 0.98


@METHODS
def test_a_tolerance_is_met_on_any_number_of_threads(method, monkeypatch):
    answers = []
    for threads in "13":
        monkeypatch.setenv("FASTBAYES_THREADS", threads)
        answers.append(heart().query("HD", {"BP": "high"}, method, tolerance=0.001, seed=0))
    assert 0.0007 < 1.96 * answers[0].stderr.max() <= 0.001
    assert answers[0]["yes"] == answers[1]["yes"] == pytest.approx(0.803279, abs=0.002)


@METHODS
def test_impossible_and_rare_evidence_get_an_error_that_names_a_method(method):
    with pytest.raises(fb.SamplingError, match="impossible.*variable_elimination"):
        copying().query("C", {"A": 0, "B": 1}, method)
    unlikely_cause = binary({"B": "A", "C": "B"}, A=1e-9, B=[0, 1], C=[1e-15, 0.9])
    with pytest.raises(fb.SamplingError, match="variable_elimination"):
        unlikely_cause.query("A", {"C": 1}, method, seed=0)


def test_gibbs_crosses_a_copied_variable_or_refuses():
    assert copying().query("A", {"C": 1}, "gibbs", seed=0)[1] == pytest.approx(0.27 / 0.41, abs=0.01)
    signs = {f"S{at}": [0.02, 0.98] for at in range(14)}  # they make every jump unlikely to be taken
    causes = {f"R{at}": 0.4 for at in range(14)}
    parents = {"B": "A"} | {f"S{at}": ["B", f"R{at}"] for at in range(14)}
    trapped = binary(parents, A=0.5, B=[0, 1], **causes, **{name: [row, row] for name, row in signs.items()})
    with pytest.raises(fb.SamplingError, match="do not mix.*'A'"):
        trapped.query("A", dict.fromkeys(signs, 1), "gibbs", seed=0)


def test_an_estimate_is_never_given_unasked():
    with pytest.raises(fb.InputError, match="need a sampling method"):
        heart().query("HD", samples=1000)


def test_tables_by_likelihood_weighting(monkeypatch):
    network = grid(5)
    frame = network.sample(300, seed=0).to_pandas().mask(np.random.default_rng(0).random((300, 25)) < 0.5)
    exact = network.posteriors(frame, ["2,2", "0,1"])
    found = network.posteriors(frame, ["2,2", "0,1"], "likelihood_weighting", seed=0)
    for name, values in exact.items():
        hidden = frame[name].isna().to_numpy()
        assert np.array_equal(found[name][~hidden], values[~hidden])
        assert 0.88 < np.mean(abs(found[name] - values)[hidden] <= 1.96 * found.stderr[name][hidden]) < 1
    monkeypatch.setattr(sampler, "_CHUNK_DRAWS", 0)
    assert np.array_equal(
        network.posteriors(frame, ["2,2", "0,1"], "likelihood_weighting", seed=0)["2,2"], found["2,2"]
    )
    assert (
        network.posteriors(frame[:9], "2,2", "likelihood_weighting", tolerance=0.003).stderr["2,2"].max() < 0.003 / 1.95
    )
    with pytest.warns(fb.FastBayesWarning, match="first in row 2"):
        rows = copying().posteriors({"A": [0, 0], "B": [0, 1]}, "C", "likelihood_weighting", seed=0)["C"]
    np.testing.assert_allclose(rows[:, 1], [0.2, np.nan], atol=0.02)


def test_a_network_too_wide_for_exact_inference_can_be_scored():
    network = grid(30, states=3)
    model = network.classifier("29,29", "likelihood_weighting")
    found = model.predict_proba({"28,29": [1, 1], "29,28": [2, None]})
    assert found[0] == pytest.approx(network.tables["29,29"][1, 2], abs=0.02)
    assert found[1].sum() == pytest.approx(1)

import pickle

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

import fastbayes as fb
from tests.network.reference import binary, copying, evidence_of, heart, joint, posterior, random_network, random_rows


def test_states_win_over_markers_of_missing_values(tmp_path):
    states = ["TRUE", "None", "NA", "01", "1"]
    network = fb.Network({"x": states, "y": [0, 1]}, {}, {"x": [0.2] * 5, "y": [0.5, 0.5]})
    (path := tmp_path / "rows.csv").write_text("x,y\n" + "".join(f"{state},0\n" for state in [*states, "?"]))
    np.testing.assert_allclose(network.posteriors(path, "x")["x"], [*np.eye(5), [0.2] * 5])


def test_an_undeclared_state_or_no_matching_column_is_refused():
    with pytest.raises(fb.InputError, match="'hihg' in column 'BP', row 2 .* nearest is 'high'"):
        heart().log_likelihood({"BP": ["low", "hihg"]})
    with pytest.raises(fb.InputError, match="No column .* 'pressure'"):
        heart().posteriors({"pressure": ["low"]}, "HD")


def test_a_classifier_ignores_its_own_column_and_flags_impossible_rows(tmp_path):
    data, model = {"id": [7, 8, 9], "A": [0, 0, None], "B": [0, 1, None], "C": [1, 1, 1]}, copying().classifier("C")
    report = fb.score_file(model, data, tmp_path / "out.parquet", keep=["id"])
    scores = pq.read_table(tmp_path / "out.parquet").to_pydict()
    assert (report.impossible, report.missing, scores["prediction"]) == (1, {"A": 1, "B": 1}, [0, None, 0])
    np.testing.assert_allclose(scores["p_1"], [0.2, np.nan, 0.41])
    with pytest.raises(fb.ImpossibleEvidenceError, match="row 2"):
        model.predict(data)


def test_a_classifier_warns_of_unseen_values_and_can_be_saved(tmp_path):
    (model := heart().classifier("HD")).save(tmp_path / "model.fbm")
    for copy in (fb.load(tmp_path / "model.fbm"), pickle.loads(pickle.dumps(model))):
        with pytest.warns(fb.FastBayesWarning, match="'odd'"):
            probabilities = copy.predict_proba(pd.DataFrame({"bp": ["HIGH", "odd"]}))
        assert probabilities[:, 0] == pytest.approx([0.803279, 0.49], abs=1e-6)
    assert model.class_prior_ == pytest.approx([0.49, 0.51])


def test_impute_keeps_other_columns_and_adds_absent_variables():
    filled = heart().impute({"note": ["a", "b"], "HD": [None, "no"], "CP": ["yes", None]}).to_pydict()
    assert list(filled) == ["note", "HD", "CP", "E", "D", "BP"]
    assert (filled["note"], filled["HD"], filled["CP"], filled["BP"]) == (
        ["a", "b"],
        ["yes", "no"],
        ["yes", "no"],
        ["high", "low"],
    )


def test_a_table_without_rows_has_no_answers():
    data = {"A": np.empty(0)}
    assert (copying().posteriors(data, "C")["C"].shape, len(copying().impute(data))) == ((0, 2), 0)


def test_threads_and_sources_do_not_change_answers(monkeypatch, tmp_path):
    network = random_network(3, zeros=0)
    frame = pd.DataFrame(random_rows(network, 200_000, 0))
    frame.to_parquet(tmp_path / "rows.parquet")
    monkeypatch.setenv("FASTBAYES_THREADS", "1")
    alone = network.log_likelihood(frame)
    monkeypatch.setenv("FASTBAYES_THREADS", "3")
    np.testing.assert_array_equal(network.log_likelihood(frame), alone)
    np.testing.assert_allclose(network.log_likelihood(tmp_path / "rows.parquet"), alone, atol=1e-12)
    np.testing.assert_allclose(
        network.log_likelihood(frame.reindex(columns=network.variables).to_numpy()), alone, atol=1e-12
    )


def test_impute_leaves_the_network_as_it_was():
    X = np.random.default_rng(0).normal(size=(200, 2))
    network = fb.learn_parameters({"x1": "x0"}, X)
    first, again = network.impute(X), network.impute(X)
    assert network.variables == ["x1", "x0"]
    assert first.column_names == ["x1", "x0", "x1_bin", "x0_bin"]
    assert first == again


@pytest.mark.parametrize("seed", range(12))
def test_complete_rows_among_others_agree_with_brute_force(seed):
    network, generator = random_network(seed, 6, 0.1), np.random.default_rng(seed)
    rows = {
        name: np.where(generator.random(300) < 0.03 * (seed % 3), np.nan, generator.integers(len(states), size=300))
        for name, states in network.states.items()
    }
    with np.errstate(divide="ignore"):
        assert network.log_likelihood(rows) == pytest.approx(
            [np.log(joint(network, evidence_of(rows, at)).sum()) for at in range(300)]
        )
    del rows[target := network.variables[seed % 6]]
    expected = np.array([posterior(network, [target], evidence_of(rows, at)) for at in range(300)])
    np.testing.assert_allclose(network.posteriors(rows, [target])[target], expected, atol=1e-13)
    np.testing.assert_allclose(network.classifier(target).predict_proba(rows), expected, atol=1e-13)


@pytest.mark.parametrize("seed", range(5))
def test_rows_with_one_markov_blanket_tie_exactly(seed):
    network = random_network(seed, 30, 0.1, (2, 3), 2)
    frame, target = network.sample(2000, seed=0).to_pandas(), network.graph.leaves[0]
    frame["p"] = network.classifier(target).predict_proba(frame)[:, 0]
    assert frame.assign(one=1).groupby(["one", *network.parents[target]], observed=True)["p"].nunique().max() == 1


def test_equal_products_in_another_order_go_to_the_first_class():
    for seed in range(20):
        chances = np.random.default_rng(seed).random(6)
        children = {f"c{at}": pair for at, pair in enumerate(zip(chances, chances[::-1]))}
        model = binary(dict.fromkeys(children, "y"), y=0.5, **children).classifier("y")
        assert model.predict_proba(row := dict.fromkeys(children, 1)).tolist() == [[0.5, 0.5]]
        assert model.predict(row).tolist() == [0]

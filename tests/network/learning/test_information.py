import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats
from sklearn.metrics import mutual_info_score

import fastbayes as fb
from fastbayes.network.learning import tabulating
from fastbayes_kernels.structure.dependence import chi_squared_tail
from tests.worked import WEATHER


def test_worked_values():
    found = [
        fb.entropy(WEATHER, "Play"),
        fb.entropy(WEATHER, ["Play", "Outlook"]),
        fb.entropy(WEATHER, "Play", given=["Outlook"]),
        fb.mutual_information(WEATHER, "Play", "Humidity", given=["Outlook"]),
        fb.information_matrix(WEATHER, given="Outlook")["Play", "Humidity"],
    ]
    assert found == pytest.approx([0.940286, 2.270942, 0.693536, 0.353901, 0.353901], abs=1e-6)
    gains = [0.246750, 0.029223, 0.151836, 0.048127, 0.940286]
    assert fb.information_matrix(WEATHER).values[-1] == pytest.approx(gains, abs=1e-6)
    assert fb.mutual_information({"K": list("xxxx"), "B": [0, 1, 1, 1]}, "K", "B") == 0


def test_independence_by_epsilon_and_by_the_g_test():
    assert fb.independent(WEATHER, "Play", "Windy", epsilon=0.05)
    assert not fb.independent(WEATHER, "Play", "Outlook", epsilon=0.05)
    peer = stats.chi2_contingency(pd.crosstab(WEATHER["Play"], WEATHER["Outlook"]), False, "log-likelihood")
    test = fb.independent(WEATHER, "Play", "Outlook")
    assert (test.statistic, test.p_value, test.degrees_of_freedom) == pytest.approx(peer[:3])


@pytest.mark.parametrize("freedom", [1, 2, 7, 100, 10_000, 10**7])
def test_the_chi_squared_tail(freedom):
    for tail in (1 - 1e-9, 0.9, 0.5, 0.05, 1e-12, 1e-200):
        assert chi_squared_tail(stats.chi2.isf(tail, freedom), float(freedom)) == pytest.approx(tail, rel=1e-6)


@pytest.mark.parametrize("rows", [1, 63, 64, 130, 5000])
@pytest.mark.parametrize("in_sets", [0, 3, 48])
def test_counts_agree_with_plain_counting(rows, in_sets, monkeypatch):
    monkeypatch.setattr(tabulating, "_MOST_STATES_IN_SETS", in_sets)
    generator, sizes = np.random.default_rng(rows), [2, 1, 3, 60, 5, 2]
    codes = np.array([generator.choice(size, rows, p=generator.dirichlet([0.4] * size)) for size in sizes])
    codes[2:4][generator.random((2, rows)) < 0.2] = -2
    table = tabulating.Tabulator((codes + 2).astype(np.uint16), sizes)
    for _ in range(30):
        *chosen, candidate = generator.permutation(6)[: generator.integers(1, 7)].tolist()
        expected, own = np.zeros([sizes[at] for at in [*chosen, candidate]], int), codes[[*chosen, candidate]]
        np.add.at(expected, tuple(own[:, (own >= 0).all(axis=0)]), 1)
        groups, counts = table.count(chosen, np.array([candidate]))
        found = np.zeros_like(expected).reshape(-1, sizes[candidate])
        found[groups["cell"]] = counts
        assert np.array_equal(found.ravel(), expected.ravel())


def test_each_pair_uses_the_rows_that_have_both():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.integers(4, size=(500, 4)).cumsum(axis=1), columns=list("abcd")).mask(
        generator.random((500, 4)) < 0.2
    )
    matrix = fb.information_matrix(pa.table(frame).to_reader(100), base=np.e)
    for one in frame:
        for other in frame:
            both = frame.dropna(subset=[one, other])
            assert matrix[one, other] == pytest.approx(mutual_info_score(both[one], both[other]), abs=1e-12)


def test_numbers_become_states():
    late = np.r_[np.zeros(200_000), np.arange(200_000)]
    assert fb.entropy({"x": np.arange(20)}, "x") == pytest.approx(np.log2(20))
    assert fb.entropy({"x": np.arange(1000)}, "x", bins=4) == pytest.approx(2)
    assert fb.entropy({"x": late}, "x", bins=2) == pytest.approx(1, abs=0.01)
    assert fb.entropy({"x": np.arange(64)}, "x", kinds={"x": "categorical"}) == pytest.approx(6)

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import stats
from sklearn.metrics import mutual_info_score

import fastbayes as fb
from fastbayes.network.learning.information import Profile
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


def test_each_pair_uses_the_rows_that_have_both():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(generator.integers(4, size=(500, 4)).cumsum(axis=1), columns=list("abcd"))
    frame = frame.mask(generator.random(frame.shape) < 0.2)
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


@pytest.mark.parametrize("name", ["id", "rownames"])
def test_row_numbers_are_left_out_unless_they_are_named(name):
    table = {name: np.arange(1, 101), "half": np.arange(100) // 50, "parity": np.arange(100) % 2}
    assert fb.information_matrix(table).names == ["half", "parity"]
    for target in (None, "half"):
        profile = Profile(table, target, ignore=None, kinds=None, bins=5)
        assert (sorted(profile.names), profile.left_out) == (["half", "parity"], {name: "identifier"})
    assert fb.information_matrix(table, [name, "half"], bins=2)[name, "half"] == pytest.approx(1)


def test_columns_with_more_cells_than_rows():
    generator = np.random.default_rng(0)
    first = generator.integers(3000, size=20_000)
    second = (first + generator.integers(3, size=20_000)) % 3000
    matrix = fb.information_matrix({"a": first.astype(str), "b": second.astype(str)}, base=np.e)
    assert matrix["a", "b"] == pytest.approx(mutual_info_score(first, second))

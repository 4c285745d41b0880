import pytest

import fastbayes as fb
from tests.network.formats.networks import assert_same_network
from tests.network.reference import collider


def test_variables_are_numbered_with_a_warning(tmp_path):
    with pytest.warns(fb.FastBayesWarning, match="numbered") as caught:
        collider().save(tmp_path / "a.uai")
    assert caught[0].filename == __file__
    numbered = fb.load(tmp_path / "a.uai")
    assert numbered.query("2")[1] == pytest.approx(0.442)
    numbered.save(tmp_path / "b.uai")
    assert_same_network(numbered, fb.load(tmp_path / "b.uai"))

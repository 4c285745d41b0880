import json

import numpy as np
import pytest

import fastbayes as fb
from fastbayes.base.registry import MODEL_HOMES
from tests.base.kinds import SAVED, answers

KNOWN = json.loads((SAVED / "answers.json").read_text())


@pytest.mark.parametrize("name", KNOWN)
def test_a_released_file_opens_with_the_answers_that_it_had(name, tmp_path):
    fb.load(SAVED / name).save(tmp_path / name)
    for folder in (SAVED, tmp_path):
        np.testing.assert_allclose(answers(fb.load(folder / name)), KNOWN[name], rtol=1e-9, atol=1e-13)


def test_every_kind_has_a_file():
    assert {name.partition("-")[0] for name in KNOWN} == set(MODEL_HOMES)


def test_every_file_has_its_answers():
    worked_out_by_hand = {"naive-bayes-1.fbm"}  # in test_loading.py
    assert {path.name for path in SAVED.glob("*.fbm")} == KNOWN.keys() | worked_out_by_hand

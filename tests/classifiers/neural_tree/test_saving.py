import numpy as np
import pytest

import fastbayes as fb
from fastbayes.base.model_files import read_model_file, write_model_file
from tests.base.kinds import SAVED


@pytest.mark.parametrize("array", ["counts", "splits", "routes"])
def test_a_tampered_tree_is_refused_or_sound(array, tmp_path):
    path = tmp_path / "tree.fbm"
    fb.load(SAVED / "NeuralTreeClassifier-1.fbm").save(path)
    kind, _, content = read_model_file(path)
    original = content["root"][array]
    rows = {"a": [0, 4, None], "b": [0, 2, None], "x": [0.1, 3.9, None], "t": ["bus", "red car", None]}

    refusals = 0
    for position in range(original.size):
        for value in (-1, 0, 1, 3, 2**40):
            content["root"][array] = original.copy()
            content["root"][array].flat[position] = value
            write_model_file(path, kind, content)
            try:
                model = fb.load(path)
            except fb.InputError:
                refusals += 1
                continue
            assert model.rules()
            assert np.allclose(model.predict_proba(rows).sum(axis=1), 1)
    assert refusals >= original.size

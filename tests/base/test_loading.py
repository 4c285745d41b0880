import json
import pickle
import zipfile
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import fastbayes as fb
from tests.generated import mixed_table

TABLE = mixed_table(300).append_column("other", mixed_table(300, seed=1)["size"])
OPTIONS = {"kinds": {"size": "gaussian", "visits": [2, 5]}, "priors": {"c0": 0.5, "c1": 0.25, "c2": 0.25}, "m": 2.0}
MODEL = fb.NaiveBayes(**OPTIONS).fit(TABLE, "label")


def rewritten(folder, change):
    """The saved model, with its document changed in place by a function."""
    MODEL.save(path := folder / "model.fbm")
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    change(document := json.loads(members["model.json"]))
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (members | {"model.json": json.dumps(document)}).items():
            archive.writestr(name, data)
    return path


def test_a_saved_or_pickled_model_is_the_same_and_trains_on(tmp_path):
    MODEL.save(tmp_path / "model.fbm")
    for copy in (fb.load(tmp_path / "model.fbm"), pickle.loads(pickle.dumps(MODEL))):
        assert (copy.get_params(), copy.training_) == (MODEL.get_params(), MODEL.training_)
        assert_array_equal(copy.predict_proba(TABLE), MODEL.predict_proba(TABLE))
        assert_allclose(copy.partial_fit(TABLE, "label").predict_proba(TABLE), MODEL.merge(MODEL).predict_proba(TABLE))


def test_a_file_of_format_1_opens():
    model = fb.load(Path(__file__).parent / "saved" / "naive-bayes-1.fbm")
    rows = {
        "Home": ["no", None],
        "Marital": ["married", None],
        "Income": [120, None],
        "Age": [None, 30],
        "Debt": [None, 9],
    }
    assert_allclose(model.predict_proba(rows)[:, 1], [4.87725e-12, 0.3 * 0.8 * 0.8 / (0.192 + 0.7 / 81)], rtol=1e-5)


def test_a_newer_file_is_refused(tmp_path):
    with pytest.raises(fb.InputError, match=r"format 99, from a newer fastbayes.*Upgrade"):
        fb.load(rewritten(tmp_path, lambda document: document.update(version=99)))


def test_damaged_bytes_are_refused_or_harmless(tmp_path):
    MODEL.save(path := tmp_path / "model.fbm")
    data, generator, refused = path.read_bytes(), np.random.default_rng(0), 0
    for place in generator.integers(len(data), size=150):
        for damaged in (data[:place], data[:place] + bytes([data[place] ^ 0x41]) + data[place + 1 :]):
            path.write_bytes(damaged)
            try:
                assert_array_equal(fb.load(path).predict_proba(TABLE), MODEL.predict_proba(TABLE))
            except fb.InputError as error:
                refused += "model.fbm" in str(error)
    assert refused > 280


def test_a_tampered_document_gives_a_model_or_our_error(tmp_path):
    generator, refused = np.random.default_rng(0), 0

    def tamper(node):
        key = generator.choice(list(node)).item() if isinstance(node, dict) else generator.integers(len(node))
        if isinstance(node[key], dict | list) and node[key] and generator.random() < 0.9:
            return tamper(node[key])
        node[key] = [None, -1, 3, 10**30, "size", [], {}, 0.5][generator.integers(8)]

    for _ in range(300):
        try:
            model = fb.load(rewritten(tmp_path, lambda document: tamper(document["content"])))
            assert model.predict_proba(TABLE).shape == (300, 3)
        except fb.InputError:
            refused += 1
    assert 150 < refused < 300

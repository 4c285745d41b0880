import pickle
import struct

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastbayes as fb
from fastbayes.base.model_files import read_model_file, write_model_file
from tests.classifiers.additive.loans import fitted, new_loans


@pytest.mark.parametrize("classes", [2, 3])
def test_a_loaded_or_unpickled_model_is_the_same(classes, tmp_path):
    model = fitted(classes)
    model.save(tmp_path / "m.fbm")
    for copy in (fb.load(tmp_path / "m.fbm"), pickle.loads(pickle.dumps(model))):
        assert_array_equal(copy.predict_proba(new_loans()), model.predict_proba(new_loans()))
        assert copy.scorecard(label=0, against=1).equals(model.scorecard(label=0, against=1))
        assert_array_equal(copy.terms_["age"].stderr, model.terms_["age"].stderr)
        assert copy.training_ == model.training_


def test_neither_a_file_nor_a_pickle_has_a_long_number_of_any_row(tmp_path):
    accounts = 4_000_123_456 + 7919 * np.arange(400)
    model = fb.AdditiveClassifier(kinds={"account": [4.001e9]}).fit({"account": accounts}, accounts > 4.001e9)
    model.save(tmp_path / "m.fbm")
    for data in (pickle.dumps(model), (tmp_path / "m.fbm").read_bytes()):
        for number in accounts[[0, -1]]:
            assert not any(form in data for form in (b"%d" % number, *(struct.pack(f"{o}d", number) for o in "<>")))
    assert model.terms_["account"].axes[0].range == (accounts[0], accounts[-1])


def pair(content):
    return content["interactions"][0]


DAMAGE = {
    "a group past its axis": lambda content: pair(content)["groups"][1].fill(99),
    "a negative group": lambda content: pair(content)["groups"][1].fill(-3),
    "too few groups": lambda content: pair(content)["groups"].reverse(),
    "bins out of order": lambda content: pair(content)["groups"][0].put(-1, 0),
    "an interaction twice": lambda content: content["interactions"].append(pair(content)),
    "an interaction of text": lambda content: pair(content).update(names=["age", "note"]),
    "an interaction of one column": lambda content: pair(content).update(names=["age"]),
    "an infinite value": lambda content: pair(content)["values"].fill(np.inf),
    "no rows": lambda content: pair(content)["weights"].fill(0),
    "a short table": lambda content: content["lookups"]["age"].update(values=np.zeros((2, 2))),
    "a term without a column": lambda content: content["schema"]["features"].pop("shop"),
    "categories as bins": lambda content: content["schema"]["features"]["home"].update(kind="fine"),
    "bins as categories": lambda content: content["schema"]["features"]["age"].update(kind="categorical"),
    "a short intercept": lambda content: content.update(intercept=np.zeros(1)),
    "a prior that is none": lambda content: content["prior"].fill(3),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_refused(damage, tmp_path):
    path = tmp_path / "m.fbm"
    fitted(2).save(path)
    kind, _, content = read_model_file(path)
    DAMAGE[damage](content)
    write_model_file(path, kind, content)
    with pytest.raises(fb.InputError, match="is damaged: .* is not valid"):
        fb.load(path)

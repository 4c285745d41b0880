import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

import fastbayes as fb
from tests.classifiers.additive.loans import fitted, loans, new_loans


def place_on(axis, cell):
    if pd.isna(cell):
        return axis.labels.index("missing")
    if axis.cuts is not None:
        return np.count_nonzero(axis.cuts < (cell.timestamp() if axis.kind == "date" else cell))
    places = [place for place, members in enumerate(axis.categories) if cell in members]
    return places[0] if places else axis.labels.index("unseen")


def cell_of(term, row):
    return tuple(place_on(axis, row[axis.column]) for axis in term.axes)


def values_of(term, row):
    if term.axes[0].kind != "text":
        return term.values[cell_of(term, row)]
    words = row[term.columns[0]].split()
    return np.array([words.count(word) for word in term.axes[0].labels]) @ term.values


@pytest.mark.parametrize("classes", [2, 3])
def test_the_terms_alone_give_the_probabilities(classes):
    model = fitted(classes)
    rows = new_loans()
    terms = model.terms_.values()
    sums = [model.intercept_ + sum(values_of(term, row) for term in terms) for row in rows.to_dict("records")]
    assert_allclose(model.predict_proba(rows), special.softmax(sums, axis=1), atol=1e-12)
    assert_allclose(model.predict_joint_log_proba(rows), special.log_softmax(sums, axis=1), atol=1e-12)


@pytest.mark.parametrize("classes", [2, 3])
def test_shares_and_importance_are_those_of_the_training_rows(classes):
    model = fitted(classes)
    rows = loans(1500, classes)
    weights = rows["weight"].to_numpy() / rows["weight"].sum()
    pairs = list(itertools.combinations(range(classes), 2))
    terms = model.terms_
    assert [term.importance for term in terms.values()] == sorted(term.importance for term in terms.values())[::-1]

    note = terms.pop("note")
    assert_allclose(note.shares, [weights @ rows["note"].str.count(word) for word in note.axes[0].labels])
    for term in terms.values():
        cells = tuple(np.transpose([cell_of(term, row) for row in rows.to_dict("records")]))
        shares = np.zeros(term.shares.shape)
        np.add.at(shares, cells, weights)
        assert_allclose(term.shares, shares, atol=1e-12)

        values = term.values[cells]
        variances = [np.cov(values[:, one] - values[:, other], aweights=weights, ddof=0) for one, other in pairs]
        chances = [model.class_prior_[one] * model.class_prior_[other] for one, other in pairs]
        assert term.importance == pytest.approx(np.average(variances, weights=chances) ** 0.5)


def test_terms_have_the_names_that_explanations_use():
    model = fitted(2)
    names = {"age", "home", "shop", "opened", "note", "age × home", "age × opened", "age × home × shop"}
    assert set(model.terms_) == set(model.explain(new_loans()).names) == names
    assert model.terms_["age"].stderr.shape == model.terms_["age"].values.shape
    assert model.terms_["age × home"].stderr is None


def test_changing_a_term_leaves_the_model_alone():
    model = fb.AdditiveClassifier([("age", "home")], ignore="note").fit(loans(300), "grade")
    before = model.scorecard()
    for term in model.terms_.values():
        for array in (term.values, term.stderr, term.shares, *(axis.cuts for axis in term.axes)):
            if array is not None:
                array[:] = 0
    model.intercept_[:] = 0
    assert model.scorecard().equals(before)
    assert_array_equal(model.terms_["age"].axes[0].range, [18, 79])

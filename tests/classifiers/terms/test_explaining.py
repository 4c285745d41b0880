import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose
from pyarrow import parquet

import fastbayes as fb
from fastbayes.classifiers.terms.classifier import TermClassifier
from fastbayes.classifiers.terms.scorer import TermScorer
from tests.classifiers.terms.twins import random_rows, random_terms, twin_terms


class GivenTerms(TermClassifier):
    unseen = "ignore"

    def __init__(self, terms):
        self.terms = terms

    def _schema(self):
        return self.terms.schema

    def _make_scorer(self):
        return TermScorer(self.terms)


@pytest.fixture(params=[2, 4], ids=["two classes", "four classes"])
def case(request):
    generator = np.random.default_rng(0)
    terms = random_terms(request.param, 10, generator, log_odds=request.param == 2)
    return terms, pa.table(random_rows(terms, 70, generator))


def test_each_term_has_its_own_part_and_all_add_up(case):
    terms, rows = case
    model = GivenTerms(terms)
    found = model.explain(rows, "c01", "c00")
    parts = twin_terms(terms, rows)
    logs = model.predict_log_proba(rows)
    assert found.names == [*terms.lookups, *(" × ".join(interaction.names) for interaction in terms.interactions)]
    assert_allclose(found.values, parts[..., 1] - parts[..., 0], atol=1e-14)
    assert_allclose(found.prior, terms.intercept[1] - terms.intercept[0])
    assert_allclose(found.log_odds, logs[:, 1] - logs[:, 0], atol=1e-13)


def test_the_top_reason_may_be_an_interaction(case, tmp_path):
    terms, rows = case
    model = GivenTerms(terms)
    fb.score_file(model, rows, tmp_path / "scores.parquet", explain=1)
    scores = parquet.read_table(tmp_path / "scores.parquet")
    found = model.explain(rows)
    reasons = scores["reason_1"].to_pylist()
    assert reasons == [found.names[place] for place in found.values.argmax(axis=1)]
    assert any("×" in reason for reason in reasons)
    assert_allclose(scores["contribution_1"], found.values.max(axis=1))


def test_a_column_that_is_named_like_an_interaction_keeps_its_name():
    terms = random_terms(2, 1, np.random.default_rng(0))
    pair = terms.interactions[0].names
    name = " × ".join(pair)
    features = {**terms.schema.features, name: terms.schema.features["note"]}
    named = terms._replace(schema=terms.schema._replace(features=features)).columns_by_term()
    assert named[name] == (name,)
    assert named[f"({name})"] == pair

"""Interactions and the intercept in the scoring kernel, against NumPy."""

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special

from fastbayes.classifiers.terms.scorer import TermScorer
from fastbayes.tables.opening import as_table
from fastbayes_kernels.scoring.normalising import Form, Output
from tests.classifiers.terms.twins import random_rows, random_terms, twin_sums


def scores_of(model, rows, form):
    scorer = TermScorer(model)
    table = as_table(rows)
    output = Output(int(form), np.zeros((len(model.prior), table.rows)), np.zeros(table.rows, np.uint32), 0)
    (batch,) = table.batches(scorer.request(table))
    scorer.score_batch(batch, output)
    return output


@pytest.mark.parametrize("length", [1, 301])
@pytest.mark.parametrize("interactions", [0, 1, 8, 19])
@pytest.mark.parametrize(("classes", "log_odds"), [(2, True), (2, False), (3, False), (11, False)])
def test_a_sum_with_interactions_in_every_form(classes, log_odds, interactions, length):
    generator = np.random.default_rng(0)
    model = random_terms(classes, interactions, generator, log_odds)
    rows = random_rows(model, length, generator)
    sums = twin_sums(model, rows).T
    logs = special.log_softmax(sums, axis=0)
    forms = {Form.JOINT_LOGS: sums, Form.LOG_PROBABILITIES: logs, Form.PROBABILITIES: np.exp(logs)}
    for form, expected in forms.items():
        output = scores_of(model, pa.table(rows), form)
        assert_allclose(output.scores, expected, atol=1e-12)
        assert_array_equal(output.best, sums.argmax(axis=0))


def test_two_classes_keep_only_the_log_odds():
    model = random_terms(2, 3, np.random.default_rng(0), log_odds=True)
    assert TermScorer(model)._packed.table.shape[1] == 1


def test_a_model_without_columns_gives_its_intercept():
    model = random_terms(2, 0, np.random.default_rng(0), log_odds=True)
    rows = random_rows(model, 5, np.random.default_rng(1))
    bare = model._replace(schema=model.schema.without(list(model.lookups), "ignored"), lookups={})
    assert_array_equal(scores_of(bare, pa.table(rows), Form.JOINT_LOGS).scores.T, [model.intercept] * 5)

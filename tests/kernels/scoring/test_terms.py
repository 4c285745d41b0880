"""The scoring kernels, against NumPy."""

import numpy as np
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, special, stats

from fastbayes.classifiers.terms.grid import Grid
from fastbayes.classifiers.terms.packing import padded_table
from fastbayes.classifiers.terms.parameters import Gaussians, Lookup, SumOfTerms
from fastbayes.classifiers.terms.scorer import TermScorer
from fastbayes.features.schema import Feature, Schema
from fastbayes.tables.opening import as_table
from fastbayes.tables.states import Bins, States
from fastbayes_kernels.columns.tallies import Tally
from fastbayes_kernels.scoring import feature_counts
from fastbayes_kernels.scoring.normalising import Form, Output

ROWS = 150
CUTS = np.array([-0.5, 0.0, 1.0])
GRID = Grid.spanning(-3, 3, 0.2, 0.5, 40)


def states(count):
    return States.from_arrow(pa.array(range(count)))


def random_model(classes, generator):
    features = {
        "code": Feature("categorical", states(4)),
        "binned": Feature("cuts", Bins(CUTS), range=(-1, 1)),
        "gridded": Feature("kde", range=(-9, 9)),
        "normal": Feature("gaussian", range=(-9, 9)),
    }
    lookups = {
        "code": Lookup(generator.normal(size=(4, classes)), generator.normal(size=classes)),
        "binned": Lookup(generator.normal(size=(4, classes))),
        "gridded": Lookup(generator.normal(size=(GRID.below + GRID.above, classes)), grid=GRID),
    }
    mean, if_present, if_missing = generator.normal(size=(3, classes, 1))
    gaussians = Gaussians(["normal"], mean, generator.uniform(0.5, 2, (classes, 1)), if_present, if_missing)
    schema = Schema(list(features), None, states(classes), features)
    return SumOfTerms(schema, generator.dirichlet(np.ones(classes)), lookups, gaussians, temperature=1.7)


def twin_joint(model, row):
    code, binned, gridded, normal = row
    lookups = model.lookups
    terms = np.zeros(len(model.prior))
    if np.isnan(code):
        terms += lookups["code"].if_missing
    elif code < 4:
        terms += lookups["code"].values[int(code)]
    if not np.isnan(binned):
        terms += lookups["binned"].values[np.count_nonzero(binned > CUTS)]
    if not np.isnan(gridded):
        terms += lookups["gridded"].values[np.count_nonzero(GRID.edges()[1:-1] < gridded)]
    _, mean, variance, if_present, if_missing = model.gaussians
    density = if_missing if np.isnan(normal) else stats.norm.logpdf(normal, mean, variance**0.5) + if_present
    return np.log(model.prior) + (terms + density[:, 0]) / model.temperature


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("classes", [2, 11])
def test_a_sum_of_terms_in_every_form(classes, missing):
    generator = np.random.default_rng(0)
    model = random_model(classes, generator)
    X = np.column_stack([generator.integers(5, size=ROWS), generator.normal(0, 2, (ROWS, 3))])
    X[generator.random(X.shape) < missing] = np.nan
    joint = np.array([twin_joint(model, row) for row in X]).T
    logs = special.log_softmax(joint, axis=0)

    scorer = TermScorer(model)
    table = as_table(X)
    (batch,) = table.batches(scorer.request(table))
    for form, expected in {
        Form.JOINT_LOGS: joint,
        Form.LOG_PROBABILITIES: logs,
        Form.PROBABILITIES: np.exp(logs),
    }.items():
        output = Output(int(form), np.zeros((classes, ROWS + 3)), np.zeros(ROWS + 3, np.uint32), 3)
        tallies = scorer.score_batch(batch, output).tallies
        assert_allclose(output.scores[:, 3:], expected, atol=1e-12)
        assert_array_equal(output.best[3:], joint.argmax(axis=0))
    assert_array_equal(tallies[:, Tally.MISSING], np.isnan(X).sum(axis=0))
    assert tallies[:, Tally.UNSEEN].tolist() == [np.count_nonzero(X[:, 0] == 4), 0, 0, 0]
    assert tallies[:, Tally.OUT_OF_RANGE].tolist() == [0, np.count_nonzero(abs(X[:, 1]) > 1), 0, 0]


@pytest.mark.parametrize("threshold", [np.nan, 1.0])
@pytest.mark.parametrize("classes", [3, 27])
def test_feature_counts_and_their_scores(classes, threshold):
    generator = np.random.default_rng(0)
    X = generator.poisson(0.7, (40, 19)).astype(float)
    counted = X if np.isnan(threshold) else (threshold < X) * 1.0
    labels = generator.integers(classes, size=40).astype(np.uint32)
    weights = generator.random(40)
    reading = feature_counts.Reading(threshold, 0.0)
    matrix = sparse.csr_array(X)
    rows = feature_counts.SparseRows(matrix.indptr, matrix.indices, matrix.data)

    from_dense, from_sparse = np.zeros((2, classes, 19))
    assert feature_counts.add_dense(X, labels, weights, reading, from_dense) == feature_counts.NO_FLAW
    assert (
        feature_counts.add_sparse(rows, np.arange(40), labels, weights, reading, from_sparse) == feature_counts.NO_FLAW
    )
    for counts in (from_dense, from_sparse):
        assert_allclose(counts, (np.eye(classes)[labels].T * weights) @ counted)

    table = padded_table(generator.normal(size=(19, classes)))
    from_dense, from_sparse = np.zeros((2, 40, table.shape[1]))
    feature_counts.weigh_dense(X, reading, table, np.empty(feature_counts.DENSE_ROWS * 19), from_dense)
    feature_counts.weigh_sparse(rows, threshold, table, from_sparse)
    for sums in (from_dense, from_sparse):
        assert_allclose(sums, counted @ table, atol=1e-12)

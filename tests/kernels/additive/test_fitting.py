"""The kernels against dense NumPy: a one-hot matrix for the cells, and a Kronecker product for the basis."""

import functools

import numpy as np
import pytest
from numpy.testing import assert_allclose

from fastbayes.classifiers.additive.design import INTERCEPT, Axes, TermDesign
from fastbayes.classifiers.additive.examples import CodedExamples, PlacedExamples
from fastbayes.classifiers.additive.marginals import Marginal
from fastbayes.classifiers.additive.screening import screen_candidates
from fastbayes.classifiers.additive.state import FitState
from fastbayes_kernels.additive.backfitting import LONGEST_STEP, OVERLAP
from fastbayes_kernels.additive.screening import TRIED_VARIANCES
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING

ROWS = 700
STATES = (5, 3, 20, 30)  # a number with gaps, few categories, many categories, and a number


def make_state(classes):
    generator = np.random.default_rng(classes)
    codes = np.array([generator.permutation(ROWS) % states + FIRST_CODE for states in STATES], np.uint32)
    codes[0, ::9] = MISSING
    weights = generator.uniform(0.5, 2, ROWS)
    labels = (codes[0] + codes[1] * (generator.random(ROWS) < 0.7)).astype(np.int64) % classes
    marginals = []
    for column, states in enumerate(STATES):
        totals = np.bincount(codes[column], weights, FIRST_CODE + states)
        means = np.arange(states) ** 2.0 if column in (0, 3) else None
        marginals.append(Marginal(f"x{column}", totals[FIRST_CODE:], totals[MISSING], means))

    axes = Axes(marginals)
    design = TermDesign(axes, [INTERCEPT, *((axes.full(column),) for column in range(len(STATES)))], [])
    rows = PlacedExamples(CodedExamples(codes, [], labels, weights), axes, classes)
    return FitState(design, rows, np.bincount(labels, weights))


def interactions_of(state):
    full = state.design.axes.full
    return [(full(0), full(1)), (full(1), full(2)), (full(2), full(3)), (full(0), full(1), state.design.axes.coarse(3))]


def one_hot(state, key):
    """(rows, cells)."""
    axes = [state.design.axes[number] for number in key]
    places = [axis.places_of_codes()[state.rows.examples.codes[axis.column]] for axis in axes if axis.column >= 0]
    cells = np.ravel_multi_index(places, [axis.size for axis in axes]) if places else np.zeros(ROWS, int)
    return np.eye(state.design.axes.cell_count(key))[cells]


def basis_of(state, key):
    axes = [state.design.axes[number] for number in key]
    return functools.reduce(np.kron, [np.eye(axis.size) if axis.basis is None else axis.basis for axis in axes])


def residuals_and_curvatures(state):
    probabilities = state.odds / (state.odds.sum(axis=0) + (len(state.odds) == 1))
    overlap = 1 if len(state.odds) == 1 else OVERLAP
    expected = probabilities * state.weights
    return state.observed_rows - expected, overlap * expected * (1 - probabilities)


@pytest.fixture(params=[2, 3])
def state(request):
    return make_state(request.param)


def test_a_basis_is_orthonormal_and_centred_under_the_shares(state):
    for number in (1, 2, 4):
        axis = state.design.axes[number]
        assert_allclose(axis.basis.T @ (axis.basis * axis.shares[:, None]), np.eye(axis.size - 1), atol=1e-9)
        assert_allclose(axis.shares @ axis.basis, 0, atol=1e-9)
        assert_allclose(axis.spectra.sum(axis=1), 1, atol=1e-6)


def test_sums_by_cell_and_by_row(state):
    design = state.design.with_keys([*state.design.keys, *interactions_of(state)])
    cells = np.hstack([one_hot(state, key) for key in design.keys])
    generator = np.random.default_rng(0)
    by_row = generator.normal(size=(2, state.rows.planes, ROWS))
    by_cell = generator.normal(size=(state.rows.planes, cells.shape[1]))
    assert_allclose(state.rows.sum_by_cell(design, *by_row), by_row @ cells, atol=1e-10)
    assert_allclose(state.rows.logits(design, by_cell), by_cell @ cells.T, atol=1e-10)


@pytest.mark.parametrize("column", range(len(STATES)))
def test_a_step_goes_to_the_best_point_on_its_line(state, column):
    term = state.design.term_of_column(column)
    key = state.design.keys[term]
    in_cells = basis_of(state, key)
    in_rows = one_hot(state, key) @ in_cells
    precisions = 1 / state.variances[state.design.coefficients_of(term)]
    expected = []
    for residuals, curvatures in zip(*residuals_and_curvatures(state)):
        gradient = residuals @ in_rows
        hessian = in_rows.T @ (in_rows * curvatures[:, None]) + np.diag(precisions)
        direction = gradient / hessian.diagonal()
        length = gradient @ direction / (direction @ hessian @ direction)
        expected.append(in_cells @ direction * min(length, LONGEST_STEP / abs(in_cells @ direction).max()))

    odds = state.odds.copy()
    state.step(term, term + 1)
    assert_allclose(state.values[:, state.design.cells_of(term)], expected, atol=1e-10)
    assert_allclose(state.odds, odds * np.exp(expected @ one_hot(state, key).T), rtol=1e-10)


def test_steps_end_where_the_gradient_is_zero(state):
    for key in interactions_of(state):
        state.add_term(key, np.full(3, 0.02))
    for _ in range(400):
        state.step(0, len(state.design.keys))
    in_rows = np.hstack([one_hot(state, key) @ basis_of(state, key) for key in state.design.keys])
    coefficients = state.coefficients[0]
    assert_allclose(np.log(state.odds), coefficients @ in_rows.T, atol=1e-9)
    assert_allclose(residuals_and_curvatures(state)[0] @ in_rows, coefficients / state.variances, atol=0.02)


def slow_gain(state, key):
    in_rows = one_hot(state, key) @ basis_of(state, key)
    spectra = [functools.reduce(np.kron, [state.design.axes[axis].spectra[shape] for axis in key]) for shape in (1, 2)]
    priors = np.multiply.outer(TRIED_VARIANCES, spectra)
    overlap = 1 if len(state.odds) == 1 else OVERLAP
    gains = 0
    for residuals, curvatures in zip(*residuals_and_curvatures(state)):
        gradient = residuals @ in_rows
        curvatures = (curvatures / overlap + residuals**2 / state.weights) / 2
        diagonal = curvatures @ in_rows**2
        direction = gradient / (diagonal + 4 / spectra[0])
        repeats = overlap * max(1, curvatures @ (in_rows @ direction) ** 2 / (diagonal @ direction**2))
        factors = 1 + priors * diagonal * repeats
        gains += (gradient**2 * priors / factors - np.log(factors) / repeats).sum(axis=-1) / 2
    return gains.max()


def test_gains_of_candidates(state):
    state.step(0, len(state.design.keys))
    keys = interactions_of(state)
    candidates = screen_candidates(state, keys, len(keys))
    assert candidates[0].key == keys[0]
    assert {key: gain for gain, key, _ in candidates} == pytest.approx(
        {key: slow_gain(state, key) for key in keys}, abs=1e-5
    )

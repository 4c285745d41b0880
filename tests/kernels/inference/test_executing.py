"""Variable elimination, against sums over the whole joint distribution."""

import numpy as np
import pytest

from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING
from fastbayes_kernels.inference.executing import SPARE, infer
from fastbayes_kernels.inference.job import WIDTH, InferenceJob, empty_scratch
from fastbayes_kernels.inference.plan import NONE, Treatment, empty_plan
from fastbayes_kernels.inference.planning import make_plan
from fastbayes_kernels.inference.tasks import Task
from tests.kernels.inference.networks import PlainNetwork, random_network

WAYS = pytest.mark.parametrize("way", ["alone", "in lanes", "in logs"])
SEEDS = pytest.mark.parametrize("seed", range(3))
SOFT = 1  # the variable that has a likelihood
NOTHING = np.empty(0)


class Case:
    """Rows that always observe variable 0 and never variable 3. They fill one tile and start another."""

    def __init__(self, network, seed, way, rows=WIDTH + 3):
        generator = np.random.default_rng(seed)
        self.network = network
        self.way = way
        self.codes = np.array([FIRST_CODE + generator.integers(size, size=rows) for size in network.sizes], np.uint32)
        self.codes[1:][generator.random(self.codes[1:].shape) < 0.6] = MISSING
        self.codes[3] = MISSING
        self.likelihoods = [np.ones(size) for size in network.sizes]
        self.likelihoods[SOFT] = generator.random(network.sizes[SOFT])

    def joints(self):
        """The twin: P(all variables, evidence), with rows on the first axis."""
        whole = self.network.joint()
        joints = []
        for row in self.codes.T:
            joint = whole
            for variable, (code, likelihood) in enumerate(zip(row, self.likelihoods)):
                allowed = (code == MISSING) | (code == FIRST_CODE + np.arange(len(likelihood)))
                others = [axis for axis in range(whole.ndim) if axis != variable]
                joint = joint * np.expand_dims(likelihood * allowed, others)
            joints.append(joint)
        return np.array(joints)

    def posteriors(self, variables):
        """The twin's (joint states, rows). An impossible row has NaN."""
        joints = self.joints()
        summed = np.einsum(joints, list(range(joints.ndim)), [0] + [1 + variable for variable in variables])
        summed = summed.reshape(len(joints), -1).T
        with np.errstate(invalid="ignore"):
            return summed / summed.sum(axis=0)

    def run(self, task, out, wanted, kept=(), weights=NOTHING, floats=2**17):
        """Returns the rows' probabilities, or None if the memory is too small."""
        logs = self.way == "in logs"
        packed = self.network.in_logs() if logs else self.network.packed()
        variables, rows = self.codes.shape
        plan = empty_plan(variables, len(packed.members))
        plan.marks["column"] = np.arange(variables)
        plan.marks["soft"][SOFT] = 1
        plan.marks["wanted"] = wanted
        plan.marks["kept"][list(kept)] = np.arange(1, len(kept) + 1)
        width = 1
        if self.way == "in lanes":
            width = WIDTH
            plan.marks["treatment"] = Treatment.WEIGHTED
            plan.marks["treatment"][[0, 3]] = Treatment.OBSERVED, Treatment.HIDDEN
            make_plan(packed, plan, True, task == Task.COUNTS, 1.0, np.inf)
        likelihoods = np.concatenate(self.likelihoods)
        likelihoods = np.log(likelihoods) if logs else likelihoods
        job = InferenceJob(int(task), self.codes, likelihoods, weights, out, np.empty(rows))
        scratch = empty_scratch(variables, max(self.network.sizes))
        if infer(packed, plan, scratch, np.empty(floats + SPARE), job, 0, rows, width, logs) < rows:
            return None
        # Without logarithms, an impossible row cannot be told from one that underflowed, and gets NaN.
        return np.nan_to_num(np.exp(job.log_probabilities))


def close(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-12, atol=1e-14)


@WAYS
@SEEDS
def test_a_joint_and_the_probability_of_the_evidence(way, seed):
    case = Case(random_network(seed), seed, way)
    expected = case.posteriors([4, 3])
    out = np.empty(expected.shape)
    probabilities = case.run(Task.JOINT, out, [NONE, NONE, NONE, 0, 0, NONE], kept=[4, 3])
    close(out, expected)
    close(probabilities, case.joints().reshape(len(probabilities), -1).sum(axis=1))


def check_marginals(case):
    sizes = np.array(case.network.sizes)
    expected = np.vstack([case.posteriors([variable]) for variable in range(len(sizes))])
    out = np.empty(expected.shape)
    case.run(Task.MARGINALS, out, sizes.cumsum() - sizes)
    close(out, expected)


@WAYS
@SEEDS
def test_all_marginals(way, seed):
    check_marginals(Case(random_network(seed), seed, way))


@WAYS
def test_a_product_of_several_blocks(way):
    generator = np.random.default_rng(0)
    sizes = [2, 9, 9, 9]
    families = [[0], [1], [2], [2, 0, 1, 3]]
    tables = [generator.dirichlet(np.ones(sizes[last]), [sizes[v] for v in parents]) for *parents, last in families]
    case = Case(PlainNetwork(sizes, families, tables), 0, way, rows=2)
    case.codes[1:, 0] = MISSING
    check_marginals(case)


@WAYS
@SEEDS
def test_the_most_probable_explanation(way, seed):
    case = Case(random_network(seed), seed, way)
    out = np.empty(case.codes.shape)
    probabilities = case.run(Task.EXPLANATION, out, np.arange(len(out)))
    for joint, states, probability in zip(case.joints(), out.T, probabilities):
        close(probability, joint.max())
        if joint.any():
            close(joint[tuple(states.astype(int))], joint.max())
        else:
            assert np.isnan(states).all()


@WAYS
@SEEDS
def test_expected_counts(way, seed):
    case = Case(random_network(seed), seed, way)
    weights = np.random.default_rng(seed).random(case.codes.shape[1])
    expected = np.concatenate([np.nan_to_num(case.posteriors(family)) @ weights for family in case.network.families])
    out = np.zeros((1, len(expected)))
    case.run(Task.COUNTS, out, np.arange(len(case.codes)), weights=weights)
    close(out[0], expected)


@WAYS
def test_too_little_memory_stops_the_run(way):
    case = Case(random_network(0), 0, way)
    assert case.run(Task.JOINT, np.empty((0, WIDTH + 3)), NONE, floats=2) is None

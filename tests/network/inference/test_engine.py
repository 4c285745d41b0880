import numpy as np
import pytest

from fastbayes.network.inference.engine import Engine
from fastbayes.network.inference.question import Question
from fastbayes.network.inference.rowwise import answer_rowwise
from fastbayes_kernels.columns.layout import FIRST_CODE, MISSING
from fastbayes_kernels.inference.tasks import Task
from tests.network.reference import binary

PARENTS = {"B": "A", "C": "A"}
CODES = np.array([[MISSING], [FIRST_CODE + 1], [FIRST_CODE + 1]], np.uint32)


def posterior_of_first(engine):
    values, _ = engine.answer_rows(Question(Task.JOINT, (0,)), CODES, 2.0**30, str)
    return values[1, 0]


@pytest.mark.parametrize("scale", [0.1, 1e-200])  # the second underflows, and is answered in logarithms
def test_an_engine_with_other_tables_leaves_the_first_as_it_was(scale):
    one = binary(PARENTS, A=0.5, B=[scale, 2 * scale], C=[scale, 3 * scale])._solver.definition
    other = binary(PARENTS, A=0.5, B=[scale, 2 * scale], C=[scale, 2 * scale])._solver.definition
    engine = Engine(one)
    assert posterior_of_first(engine) == pytest.approx(6 / 7)
    changed = engine.with_tables(other.packed.tables)
    assert posterior_of_first(changed) == pytest.approx(4 / 5)
    assert posterior_of_first(engine) == pytest.approx(6 / 7)
    assert posterior_of_first(changed.with_tables(one.packed.tables)) == pytest.approx(6 / 7)


def test_complete_rows_are_looked_up_in_the_other_tables():
    engine = Engine(binary({}, A=0.5)._solver.definition).with_tables(np.array([0.9, 0.1]))
    logs, _ = answer_rowwise(engine, Question(Task.JOINT, (), (0,)), CODES[1:2], 2.0**30, str)
    assert np.exp(logs[0, 0]) == pytest.approx(0.1)


def test_tables_of_another_size_are_refused():
    with pytest.raises(ValueError, match="shape"):
        Engine(binary({}, A=0.5)._solver.definition).with_tables(np.ones(3))

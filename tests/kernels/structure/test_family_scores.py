import numpy as np
import pytest

from fastbayes.network.learning.structure.scores import FamilyScorer, read_criterion
from fastbayes.network.learning.tabulating import Tabulator
from tests.kernels.structure.twins import contingency_table, random_rows
from tests.network.learning.structure.reference import score_of_counts

SIZES = [3, 2, 1, 4, 50]


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("room", [0, 10**6], ids=["one by one", "at once"])
@pytest.mark.parametrize("score", ["bic", "bdeu", "k2"])
def test_the_scores_of_neighbouring_families_agree_with_the_formulas(score, room, is_weighted):
    rows = random_rows(SIZES, 200, is_weighted)
    table = Tabulator(rows, SIZES)
    table._room = room
    scorer = FamilyScorer(table, read_criterion(score, "The score", ess=3.0))
    for child, parents in [(0, ()), (1, (0, 3)), (0, (1, 3)), (3, (2, 4)), (2, (0, 1, 3, 4))]:
        scores = scorer.neighbours(child, parents)
        for variable in range(len(SIZES)):
            changed = {variable}.symmetric_difference(parents) - {child}
            counts = contingency_table(rows, SIZES, [*changed, child])
            assert scores[variable] == pytest.approx(score_of_counts(counts, score, ess=3.0))


def test_a_family_that_would_be_too_large_has_no_score():
    sizes = [3000, 2, 3000]
    scorer = FamilyScorer(Tabulator(random_rows(sizes, 5), sizes), read_criterion("bic", "The score"))
    assert np.isfinite(scorer.neighbours(0, ())).tolist() == [True, True, False]

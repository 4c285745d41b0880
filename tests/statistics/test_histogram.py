import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastbayes.statistics.cuts import choose_bins
from fastbayes.statistics.histogram import CELLS, add_cells, count_cells
from fastbayes.statistics.labelling import UNWEIGHTED, Labelling
from fastbayes.tables.cells import record_of
from fastbayes_kernels.columns.layout import COLUMN

GENERATOR = np.random.default_rng(0)
SAMPLES = {
    "normal": GENERATOR.normal(size=20_000),
    "mostly zero": GENERATOR.lognormal(5, 3, 20_000)
    * (GENERATOR.random(20_000) < 0.1)
    * GENERATOR.choice([-1, 1], 20_000),
    "narrow": 1.7e9 + GENERATOR.integers(10**5, size=20_000),
    "extreme": GENERATOR.choice([-1.7e308, -5e-324, 0.0, 5e-324, 1.0, 1.7e308, np.nan], 20_000),
}
LABELS = GENERATOR.integers(3, size=20_000).astype(np.uint32)


def histogram(x, labels):
    return count_cells(np.array([record_of(x)], COLUMN), Labelling(labels, 3, UNWEIGHTED))


@pytest.mark.parametrize("name", SAMPLES)
def test_cells_hold_exact_counts_however_the_rows_are_split(name):
    x = SAMPLES[name]
    cells = histogram(x, LABELS).sorted_cells()
    assert min(len(np.unique(x)) - 1, CELLS // 2) <= len(cells) <= CELLS
    for low, high, *counts in cells:
        assert np.bincount(LABELS[(low <= x) & (x <= high)], minlength=3).tolist() == counts
    assert cells[:, 2:].sum() == (x == x).sum()
    parts = [histogram(x[rows], LABELS[rows]) for rows in np.split(x.argsort(), [5, 9000])]
    assert_array_equal(add_cells(add_cells(parts[2], parts[0], CELLS), parts[1], CELLS).sorted_cells(), cells)


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("method", ["bins", "quantile", "uniform"])
def test_bins_count_exactly_the_rows_between_their_cuts(name, method):
    x, labels = SAMPLES[name], np.where(SAMPLES[name] > np.nanmedian(SAMPLES[name]), 0, LABELS).astype(np.uint32)
    cuts, counts, _, _ = choose_bins(histogram(x, labels), method, 10)
    expected = np.zeros((len(cuts) + 1, 3))
    np.add.at(expected, (cuts.searchsorted(x[x == x]), labels[x == x]), 1)
    assert len(cuts)
    assert_array_equal(counts, expected)


def test_equal_widths_and_frequencies():
    few = histogram(np.arange(100.0) ** 2, LABELS[:100])
    assert_allclose(choose_bins(few, "uniform", 3).cuts, [3267, 6534])
    assert choose_bins(few, "quantile", 4).counts.sum(axis=1).tolist() == [25] * 4
    assert_allclose(
        choose_bins(histogram(SAMPLES["normal"], LABELS), "quantile", 10).counts.sum(axis=1), 2000, rtol=0.1
    )

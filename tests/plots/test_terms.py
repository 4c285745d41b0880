import numpy as np
import pytest
from matplotlib.patches import StepPatch
from numpy.testing import assert_allclose, assert_array_equal

import fastbayes as fb
from tests.classifiers.additive.loans import fitted


@pytest.mark.parametrize("classes", [2, 3])
def test_an_overview_has_every_term_in_order(classes, tmp_path):
    model = fitted(classes)
    figure = model.plot(tmp_path / "terms.svg")
    assert list(dict.fromkeys(axes.get_title() for axes in figure.axes)) == list(model.terms_)
    text = (tmp_path / "terms.svg").read_text()
    assert all(label in text for label in (">late<", ">rent<", ">missing<", ">2020-"))


def test_a_curve_steps_at_the_cuts_within_its_band():
    term = fitted(2).terms_["age"]
    (axes,) = fitted(2).plot(terms="age").axes
    band, curve = (patch.get_data() for patch in axes.patches if isinstance(patch, StepPatch))
    assert_array_equal(curve.edges[1:-1], term.axes[0].cuts)
    assert_array_equal(curve.values, term.values[:-1, 1])
    assert_allclose(band.values - band.baseline, 2 * 1.96 * term.stderr[:-1, 1])


def test_a_cell_without_training_rows_is_blank():
    rows = {"x": ["a", "a", "b"] * 30, "y": ["c", "d", "c"] * 30, "z": [0, 1, 1] * 30}
    model = fb.AdditiveClassifier([("x", "y")]).fit(rows, "z")
    (axes,) = model.plot(terms=[("y", "x")]).axes
    drawn = axes.collections[0].get_array()
    assert drawn.mask.tolist() == [[False, False], [False, True]]
    assert drawn[1, 0] == model.terms_["x × y"].values[0, 1, 1]


def test_a_triple_has_a_slice_for_each_value_of_its_shortest_axis():
    figure = fitted(2).plot(terms=["shop x age x home"])
    captions = {axes.texts[0].get_text().partition("home: ")[2] for axes in figure.axes}
    assert captions == {"own", "rent", "with 'family', free", "missing"}


@pytest.mark.parametrize("name", ["agee", "age × note", ("age", "nothing")])
def test_an_unknown_term_is_refused(name):
    with pytest.raises(fb.InputError, match="There is no term"):
        fitted(2).plot(terms=[name])


def test_text_is_not_read_as_a_formula(tmp_path):
    rows = {"$a^$": ["$\\frac$", "<b>"] * 30, "long tail": np.geomspace(1, 1e9, 60)}
    labels = ["$x_$", "_y", "z"] * 20
    fb.AdditiveClassifier([tuple(rows)]).fit(rows, labels).plot(tmp_path / "odd.svg")
    text = (tmp_path / "odd.svg").read_text()
    assert all(label in text for label in (">$a^$<", ">$\\frac$<", ">&lt;b&gt;<", ">$x_$<", ">_y<"))
    assert "mathdefault" not in text


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        ([None] * 40, None),
        ([1.5, None] * 20, None),
        ([0, 1] * 20, None),
        ([1e300, -1e300, 0, 5] * 10, None),
        ([3.0] * 40, [100]),
        ([0, 1] * 20, [-9, 9]),
    ],
)
def test_odd_columns_are_drawn(cells, kind, tmp_path):
    model = fb.AdditiveClassifier(kinds=kind and {"x": kind}).fit({"x": cells}, [0, 1] * 20)
    model.plot(tmp_path / "odd.png")

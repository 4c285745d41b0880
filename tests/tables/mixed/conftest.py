import numpy as np
import pytest

import fastbayes as fb
from fastbayes.tables.cells import decoded
from fastbayes.tables.mixed import cursors, json_lines, store
from fastbayes.tables.table import Role


@pytest.fixture(params=[False, True], ids=["one block", "many blocks"], autouse=True)
def blocks(request, monkeypatch):
    """Nothing may depend on where blocks fall, or on whether the store reaches the disk."""
    if request.param:
        monkeypatch.setattr(store, "BLOCK_CELLS", 1)
        monkeypatch.setattr(store, "_MOST_HELD_BYTES", 1)
        monkeypatch.setattr(cursors, "_FIRST_ROWS", 1)
        monkeypatch.setattr(json_lines, "BLOCK_CHARACTERS", 1)


@pytest.fixture
def read():
    def read(data, names=None, role=Role.ANY, **options):
        table = fb.open_table(data, **options)
        table.expect(names or ())
        names = names or table.names
        batches = list(table.batches(table.request(table.locate(names), role)))
        columns = {name: [decoded(batch.columns[place]) for batch in batches] for place, name in enumerate(names)}
        assert all(len({cells.type for cells in pieces}) == 1 for pieces in columns.values())
        return {name: [value for cells in pieces for value in cells.to_pylist()] for name, pieces in columns.items()}

    return read


@pytest.fixture
def loans():
    """Columns whose first rows hide their types."""
    random = np.random.default_rng(0)
    risk = random.normal(size=60)
    return {
        "amount": [1, 2, 3, *(risk[3:] * 10).round(3).tolist()],
        "late": [None] * 20 + random.integers(0, 4, 40).tolist(),
        "town": random.choice(["Bonn", "Köln", "Ulm"], 60).tolist(),
        "paid": np.where(risk + random.normal(size=60) > 0, "yes", "no").tolist(),
    }


@pytest.fixture
def check_like_columns(loans):
    """A source of the loans, opened anew for each job, must train and score as the columns in memory do."""

    def check(source):
        for make in (fb.NaiveBayes, lambda: fb.NaiveBayes("gaussian")):
            model = make().fit(loans, "paid")
            expected = model.predict_proba(loans)
            np.testing.assert_allclose(make().fit(source(), "paid").predict_proba(loans), expected, atol=1e-9)
            np.testing.assert_allclose(model.predict_proba(source()), expected, atol=1e-9)
        assert fb.evaluate(model, source()).accuracy == fb.evaluate(model, loans).accuracy
        kept = fb.score_batches(model, source(), keep=list(loans)).read_all()
        assert kept.select(list(loans)).to_pydict() == loans

    return check

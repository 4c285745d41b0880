"""Awkward tables, models of them, and the comparison of a query's rows with the library's scores."""

import functools
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pyarrow as pa
from numpy.testing import assert_allclose

import fastbayes as fb
from fastbayes.tables.states import Bins

ROWS = 1500
TOWN = "to\"wn's `a`.b\\"
AMOUNT = "amount\n; --"
TOWNS = ["O'Hare", "back\\", "\\'; --", 'say "hi"', "a\\nb", "two\nlines", "Zürich", "${env:HOME} %s :x ?", ""]
CLASSES = ["it's", 'a "b"\\', "c.`d`"]
KEEP = ["id", TOWN]


@functools.cache
def training():
    generator = np.random.default_rng(0)
    town = generator.integers(len(TOWNS), size=ROWS)
    amount = generator.normal(size=ROWS)
    rooms = generator.integers(1, 4, ROWS)
    days = generator.integers(400, size=ROWS)
    hours = generator.integers(5000, size=ROWS)
    owner = generator.random(ROWS) < 0.5
    signal = town % 3 + amount * (rooms - 1.5) + days / 200 + hours / 2500 + owner + generator.normal(0, 0.4, ROWS)

    def with_gaps(values):
        return pa.array(values, mask=generator.random(ROWS) < 0.05)

    start = datetime(2024, 1, 1, microsecond=250_000)
    return pa.table({
        TOWN: with_gaps([TOWNS[place] for place in town]),
        AMOUNT: with_gaps(amount),
        "score_1": with_gaps(rooms),
        "opened": with_gaps([date(2023, 1, 1) + timedelta(days=day) for day in days.tolist()]),
        "seen": with_gaps([start + timedelta(hours=hour) for hour in hours.tolist()]),
        "paid": with_gaps([start.replace(tzinfo=UTC) + timedelta(hours=hour) for hour in (hours // 2).tolist()]),
        "owner": with_gaps(owner),
        "class": [CLASSES[place] for place in np.digitize(signal, [2.8, 4.2])],
        "late": signal > 3.5,
        "price": np.exp(signal / 3),
    })  # fmt: skip


_CUTS = {AMOUNT: [-0.3, 0.1, 0.7], "opened": [1_680_307_200.0], "seen": [1_711_848_600.25]}
_MODELS = {
    "additive": (fb.AdditiveClassifier([(AMOUNT, "score_1"), (TOWN, "owner", "opened")]), "class"),
    "additive of two classes": (fb.AdditiveClassifier([(AMOUNT, "score_1")]), "late"),
    "naive Bayes": (fb.NaiveBayes(kinds=_CUTS | {"score_1": "categorical"}, informative_gaps=True), "class"),
    "Gaussians": (fb.NaiveBayes("gaussian", informative_gaps=[AMOUNT]), "class"),
    "kernel densities": (fb.NaiveBayes("kde"), "late"),
    "tree": (fb.NeuralTreeClassifier(networks=1, max_steps=100), "class"),
    "regression": (fb.LinearRegression(kinds={"score_1": "categorical"}), "price"),
    "regression without gaps": (fb.LinearRegression(missing="drop"), "price"),
    "regression of a logarithm": (fb.LinearRegression(log_target=True), "price"),
}
MODELS = list(_MODELS)


@functools.cache
def fitted(name):
    model, target = _MODELS[name]
    others = {"class", "late", "price"} - {target}
    return model.fit(training().drop_columns(list(others)), target)


def awkward_rows(model):
    """Training rows, and copies in which one cell is unseen, spelt otherwise, extreme, or on or beside a cut."""
    table = training().drop_columns(["class", "late", "price"])
    cells = {
        TOWN: ["nowhere", " o'HARE\t", "ZÜRICH", "zürich\xa0", "BACK\\", " ", None],
        AMOUNT: [np.nan, None, 1e6, -1e6, 1e-200, 0.0],
        "score_1": [0, 99],
        "opened": [date(1960, 2, 29)],
        "seen": [datetime(2024, 3, 10, 2, 30)],  # an hour that the tests' sessions skip
    }
    for cut in _cuts_of(model, AMOUNT):
        cells[AMOUNT] += [np.nextafter(cut, -np.inf), cut, np.nextafter(cut, np.inf)]
    for cut in _cuts_of(model, "opened"):
        cells["opened"] += [datetime.fromtimestamp(cut + step, UTC).date() for step in (0, 86_400)]
    for cut in _cuts_of(model, "seen"):
        moments = [datetime.fromtimestamp(round(cut, 3) + step, UTC) for step in (0, 1)]
        cells["seen"] += [moment.replace(tzinfo=None) for moment in moments]

    rows = table.slice(0, 300).to_pylist()
    changes = [{name: cell} for name, listed in cells.items() for cell in listed]
    rows += [rows[place % 300] | change for place, change in enumerate(changes)]
    rows.append(dict.fromkeys(table.column_names))
    return numbered(pa.Table.from_pylist(rows, table.schema))


def _cuts_of(model, name):
    feature = model._schema().features.get(name)
    return feature.states.cuts.tolist() if feature and isinstance(feature.states, Bins) else []


def numbered(columns):
    table = pa.table(columns)
    return table.append_column("id", pa.array(range(len(table))))


def assert_same_scores(names, rows, model, table, keep, threshold=None):
    """The first kept column numbers the rows."""
    expected = fb.score_batches(model, table, keep, unseen="ignore", threshold=threshold).read_all()
    assert list(names) == expected.column_names
    for found, column in zip(zip(*sorted(rows, key=lambda row: row[0])), expected.columns, strict=True):
        if pa.types.is_floating(column.type):
            assert all(cell is None or isinstance(cell, float) for cell in found)
            assert_allclose(np.array(found, float), column.to_numpy(), rtol=1e-10, atol=1e-10)
        else:
            assert list(found) == column.to_pylist()

import datetime as dt
import sqlite3
import uuid
from contextlib import closing
from decimal import Decimal

import pytest

import fastbayes as fb
from fastbayes.tables.table import Role

QUERY = "SELECT * FROM loans"


class ListCursor:
    """Like a cursor on a server, it describes its columns only after a fetch."""

    description = None

    def __init__(self, values):
        self.rows = [(value,) for value in values]

    def fetchmany(self, size):
        self.description = [("x", None)]
        rows = self.rows[:size]
        del self.rows[:size]
        return rows


@pytest.fixture
def database(tmp_path, loans):
    with closing(sqlite3.connect(tmp_path / "loans.db")) as connection:
        connection.execute("CREATE TABLE loans (amount, late, town, paid)")
        connection.executemany("INSERT INTO loans VALUES (?, ?, ?, ?)", zip(*loans.values()))
        connection.commit()
        yield connection


@pytest.fixture
def adbc(database, tmp_path):
    driver = pytest.importorskip("adbc_driver_sqlite.dbapi")
    with driver.connect(str(tmp_path / "loans.db")) as connection, connection.cursor() as cursor:
        yield cursor


@pytest.mark.parametrize("factory", [None, sqlite3.Row, lambda cursor, row: dict(sqlite3.Row(cursor, row))])
def test_a_cursor_trains_and_scores_as_its_columns_do(database, check_like_columns, factory):
    database.row_factory = factory
    check_like_columns(lambda: database.execute(QUERY))


def test_so_do_adbc_s_cursors_and_readers(adbc, check_like_columns):
    check_like_columns(lambda: adbc.execute(QUERY))
    check_like_columns(lambda: adbc.execute(QUERY).fetch_record_batch())


def test_the_rows_left_in_a_cursor_are_all_read(adbc, database, read, loans):
    for cursor in (adbc.execute(QUERY), database.execute(QUERY)):
        cursor.fetchone()
        assert read(cursor, ["town"]) == {"town": loans["town"][1:]}


def test_a_spent_cursor_is_refused_until_it_is_executed_again(adbc, database, read, loans):
    for cursor in (adbc, database.cursor()):
        for _ in range(2):
            assert read(cursor.execute(QUERY), ["town"]) == {"town": loans["town"]}
            with pytest.raises(fb.InputError, match="read already"):
                read(cursor)


def test_a_cursor_without_a_result_is_refused(adbc, database):
    closed = database.execute(QUERY)
    closed.close()
    for cursor in (adbc, database.cursor(), closed):
        with pytest.raises(fb.InputError, match="cursor"):
            fb.open_table(cursor)


def test_a_driver_s_late_failure_is_passed_on(adbc, read):
    counting = "WITH RECURSIVE t(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM t WHERE i < 3000)"
    with pytest.raises(fb.InputError, match="Type mismatch in column 0"):
        read(adbc.execute(f"{counting} SELECT iif(i > 2000, 'a', i) AS x FROM t"))


def test_an_empty_result_has_no_scores(database, loans):
    model = fb.NaiveBayes().fit(loans, "paid")
    assert model.predict_proba(database.execute(f"{QUERY} WHERE 0")).shape == (0, 2)


def test_every_model_reads_a_cursor_once(database, loans):
    for model, target in ((fb.AdditiveClassifier, "paid"), (fb.LinearRegression, "amount")):
        expected = model().fit(loans, target).predict(loans).tolist()
        fitted = model().fit(database.execute(QUERY), target)
        assert fitted.predict(database.execute(QUERY)).tolist() == pytest.approx(expected)


def noon(hours):
    return dt.datetime(2024, 1, 15, 12, tzinfo=dt.timezone(dt.timedelta(hours=hours)))


@pytest.mark.parametrize(
    "values",
    [
        [None, None, 2**60 + 1],
        [1, 2**64 - 1, None],
        [None, Decimal("1.5"), Decimal("12345678901234567890.123"), 7],
        [noon(1), noon(2)],
        [None, True, False],
        [b"\xff", None],
        ["NA", " 007", ""],
        [dt.time(10, 30), None],
        [dt.timedelta(days=2), None],
        [None, None],
    ],
)
def test_kept_values_come_out_as_they_went_in(read, values):
    assert read(ListCursor(values), role=Role.COPY) == {"x": values}


@pytest.mark.parametrize(
    ("values", "kept"),
    [
        ([2**60 + 1, 0.5], ["1152921504606846977", "0.5"]),
        ([1, "a", 10**40], ["1", "a", str(10**40)]),
        ([Decimal("0.1"), Decimal("NaN")], ["0.1", "nan"]),
        ([[1, "ä"], {"a": None}], ['[1, "ä"]', '{"a": null}']),
        ([uuid.UUID(int=1)], [str(uuid.UUID(int=1))]),
        ([dt.date(2024, 1, 2), dt.datetime(2024, 1, 2, 3)], [dt.datetime(2024, 1, 2), dt.datetime(2024, 1, 2, 3)]),
    ],
)
def test_a_mixture_is_kept_without_loss(read, values, kept):
    assert read(ListCursor(values), role=Role.COPY) == {"x": kept}


def test_a_model_refuses_a_mixture_with_its_cells(read):
    with pytest.raises(fb.InputError, match="'x' .* 1 in row 2, and 'a' in row 4"):
        read(ListCursor([None, 1, 2, "a"]))
    with pytest.raises(fb.InputError, match=r"'x' .* lists or objects.* '\[1\]' in row 2"):
        read(ListCursor([None, [1]]))


def test_kinds_read_a_database_s_text(read):
    (day,) = read(ListCursor(["2024-01-15"]), kinds={"x": "date"})["x"]
    assert day.date() == dt.date(2024, 1, 15)

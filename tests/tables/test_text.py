import pyarrow.parquet as pq
import pytest

import fastbayes as fb
from fastbayes.tables.cells import decoded
from fastbayes.tables.table import Role
from fastbayes.tables.text import chunks

CLEAN = "city,amount,churn\nZürich,1.5,no\nNew York,1200.25,yes\nZürich,,no\nParis,7,yes\n"
COLUMNS = {"city": ["Zürich", "New York", "Zürich", "Paris"], "amount": [1.5, 1200.25, None, 7]}


@pytest.fixture
def read(tmp_path):
    def read(content, names=("x",), role=Role.ANY, **options):
        (tmp_path / "t.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        table = fb.open_table(tmp_path / "t.csv", **options)
        table.expect(names)
        batches = table.attempt(lambda: list(table.batches(table.request(table.locate(names), role))))
        return {
            name: [value for batch in batches for value in decoded(batch.columns[at]).to_pylist()]
            for at, name in enumerate(names)
        }

    return read


def column(*cells):
    return "x;y\n" + "".join(f"{cell};a\n" for cell in cells)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", "|"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", "\n\n,,\n  \n"),
        CLEAN.replace("city,amount", " City,AMOUNT"),
        CLEAN.replace("1200.25", '"1,200.25"'),
        CLEAN.replace(",,", ",#N/A,"),
        CLEAN.replace(",,", ", null,"),
        CLEAN.strip(),
        "\ufeff" + CLEAN,
        "Customers\n\nExported by: someone, on Monday\n" + CLEAN,
        "Customers,,\n,,\n" + CLEAN,
    ],
)
def test_files_as_people_save_them(read, content):
    assert read(content, list(COLUMNS)) == COLUMNS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_has_to_be_named(read, encoding):
    assert read(CLEAN.encode(encoding), list(COLUMNS), encoding=encoding) == COLUMNS
    with pytest.raises(fb.InputError, match="not UTF-8 text"):
        read(CLEAN.encode(encoding))


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["02134", "10001"], {}, ["02134", "10001"]),
        (["2", "5more", "2", "5more"], {}, ["2", "5more", "2", "5more"]),
        (["None", "NA", "?", "n/a"], {}, ["None", None, None, None]),
        (["US", "NA"], {"not_missing": ["NA"]}, ["US", "NA"]),
        (["1", "-", "-999"], {"missing": ["-", -999]}, [1, None, None]),
        (["1.234,5", "2"], {}, [1234.5, 2]),
        (["1,234", "2"], {"decimal": ","}, [1.234, 2]),
        (["1,234", "2"], {"decimal": "."}, [1234, 2]),
        (["1.234", "2"], {"decimal": "."}, [1.234, 2]),
        (["$1,200.50", "-$3", "4"], {}, [1200.5, -3, 4]),
        (["1.200,50 €", "-3 €"], {}, [1200.5, -3]),
        (["5%", "9%", "5%"], {}, ["5%", "9%", "5%"]),
        (["+1", "1e3", ".5"], {}, [1, 1000, 0.5]),
    ],
)
def test_cells(read, cells, options, expected):
    assert read(column(*cells), **options)["x"] == expected


def test_one_column_settles_anothers_decimal_mark(read):
    assert read("x;y;z\n1,234;0,5;1.234\n2;1;2\n", "xyz") == {"x": [1.234, 2], "y": [0.5, 1], "z": [1234, 2]}


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024-02-13"],
        ["01/02/2024", "13/02/2024"],
        ["2/1/24", "2/13/24"],
        ["1.2.2024", "13.2.2024 00:00"],
        ["2024/02/01", "2024/2/13"],
        ["1-Feb-24", "13 February 2024"],
        ["Feb 1, 2024", "Feb 13, 2024 12:00 AM"],
        ["2024-02-01T01:00:00+01:00", "2024-02-13T00:00:00Z"],
    ],
)
def test_dates(read, cells):
    assert [f"{day:%F %R}" for day in read(column(*cells))["x"]] == ["2024-02-01 00:00", "2024-02-13 00:00"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (column(1, 2, "oops", 1, 2, 1), "'oops' in column 'x', row 3 of .*t.csv, is not a number"),
        (column(*range(50), "none", "none"), "'none' in column 'x', row 51"),
        (column(*(f"{n} kg" for n in range(50))), "'0 kg' in column 'x', row 1 .* plain number"),
        (column("$1", "€2", "$3"), "not spelled like the rest"),
        (column("1,234", 2), "'1,234'.*ambiguous.*decimal option"),
        (column("01/02/2024", "03/04/2024"), "ambiguous.*date_order option"),
        (column("1.5", "2,5", "3.5"), "'2,5'.*not spelled like the rest"),
        (column(1, 2) + "3", "1 fields where the header has 2"),
        (column(1, 2, 3, 4) + '5;"open\n6;a\n', "quote in line 6 .* never closed"),
        ("y;x\na;1\nb;2\nTotal;3\n", "totals row"),
        (" \n\n", "is empty"),
    ],
)
def test_doubtful_files_are_refused_with_the_cause(read, content, message):
    with pytest.raises(fb.InputError, match=message):
        read(content)


@pytest.mark.parametrize(("early", "late"), [("1", "2.5"), ("10", "01"), ("", "word"), ("", "3"), ("1.234", "1,5")])
@pytest.mark.parametrize("role", [Role.ANY, Role.CATEGORY, Role.COPY])
def test_where_an_odd_cell_lies_makes_no_difference(read, monkeypatch, early, late, role):
    monkeypatch.setattr(chunks, "CHUNK_BYTES", 4096)
    first, last = read(column(late, *[early] * 6000), role=role), read(column(*[early] * 6000, late), role=role)
    assert repr(first["x"][:2]) == repr(last["x"][:-3:-1])


def test_a_row_is_blank_only_if_its_unread_cells_are_empty_too(read):
    assert read("a,b,x,c\n,kept,,\n,,,\n1,2,3,4\n") == {"x": [None, 3]}


def test_quotes_are_plain_text_between_tabs(read):
    assert read('x\ty\n"a\t1\nb"\t2\n')["x"] == ['"a', 'b"']


def test_a_models_states_win_over_markers_and_kept_columns_lose_nothing(tmp_path):
    model = fb.NaiveBayes().fit({"x": ["NA", "01", "1", "None"]}, ["a", "b", "c", "d"])
    (tmp_path / "t.csv").write_text(
        "x,n,big,code\nNA,1,123456789012345678901,NA\n01,,2,x\n1,3,3,x\nnone,4,4,x\n?,5,5,x\n"
    )
    report = fb.score_file(model, tmp_path / "t.csv", tmp_path / "s.parquet", keep=["n", "big", "code"])
    scores = pq.read_table(tmp_path / "s.parquet").to_pydict()
    assert (scores["prediction"][:4], report.missing, report.unseen) == (["a", "b", "c", "d"], {"x": 1}, {})
    assert (scores["n"][:2], scores["big"][0], scores["code"][0]) == ([1, None], "123456789012345678901", "NA")


@pytest.mark.parametrize("separator", ";\t|")
@pytest.mark.parametrize("columns", [80, 300])
def test_a_long_preamble_does_not_hide_the_separator_of_wide_rows(tmp_path, separator, columns):
    rows = [[f"column {at}" for at in range(columns)], *[[f"{row}.125 "] * columns for row in range(10_000, 10_040)]]
    (path := tmp_path / "wide.csv").write_text(
        "Report, made in May\n" * 15 + "".join(f"{separator.join(row)}\n" for row in rows)
    )
    assert fb.open_table(path).names == tuple(rows[0])

import datetime as dt
import sys

import pytest

import fastbayes as fb
from fastbayes.tables.table import Role

openpyxl = pytest.importorskip("openpyxl")
pytest.importorskip("python_calamine")


def rows_of(columns):
    return [list(columns), *map(list, zip(*columns.values()))]


@pytest.fixture
def write(tmp_path):
    def write(rows, name="t.xlsx", edit=lambda sheet: None):
        workbook = openpyxl.Workbook()
        for row in rows:
            workbook.active.append(row)
        edit(workbook.active)
        workbook.save(tmp_path / name)
        return tmp_path / name

    return write


LAYOUTS = {
    "clean": lambda rows: rows,
    "titles": lambda rows: [["Loans"], ["As of", dt.date(2024, 1, 15)], [], *rows],
    "margins": lambda rows: [[], ["Loans"], *([None, None, *row] for row in rows)],
    "empty rows": lambda rows: [rows[0], [], *rows[1:9], [], [" "], *rows[9:], [""]],
    "empty column": lambda rows: [[*row[:2], None, *row[2:]] for row in rows],
    "header again": lambda rows: [*rows[:30], rows[0], *rows[30:]],
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_sheet_trains_and_scores_as_its_columns_do(write, loans, check_like_columns, layout):
    path = write(LAYOUTS[layout](rows_of(loans)))
    check_like_columns(lambda: path)


def test_so_does_a_folder_with_an_open_workbook(write, tmp_path, loans, check_like_columns):
    header, *rows = rows_of(loans)
    write([header, *rows[:10]], "a.xlsx")
    write([row[::-1] for row in [list(map(str.upper, header)), *rows[10:]]], "b.xlsx")
    (tmp_path / "~$a.xlsx").write_bytes(b"owner")
    check_like_columns(lambda: tmp_path)


def test_a_column_that_a_file_lacks_is_refused_if_it_is_needed(write, read, tmp_path):
    write([["x", "y"], [1, 2]], "a.xlsx")
    write([["x"], [3]], "b.xlsx")
    assert read(tmp_path, ["x"]) == {"x": [1, 3]}
    with pytest.raises(fb.InputError, match="no column 'y' in .*b.xlsx"):
        read(tmp_path)


def test_several_sheets_need_a_choice(write, read):
    def add_sheets(sheet):
        sheet.parent.create_sheet("Empty")
        other = sheet.parent.create_sheet("2024")
        other.append(["y"])
        other.append([2])

    def hide_another(sheet):
        add_sheets(sheet)
        sheet.parent["2024"].sheet_state = "hidden"

    path = write([["x"], [1]], edit=add_sheets)
    with pytest.raises(fb.InputError, match="'Sheet', '2024'. .*--sheet"):
        read(path)
    with pytest.raises(fb.InputError, match="no sheet '2025'.*nearest is '2024'"):
        read(path, sheet="2025")
    with pytest.raises(fb.InputError, match="no cells"):
        read(path, sheet="Empty")
    assert read(path, sheet="sheet") == {"x": [1]}
    path = write([["x"], [1]], edit=hide_another)
    assert read(path) == {"x": [1]}
    assert read(path, sheet="2024") == {"y": [2]}


def test_only_a_workbook_has_sheets(tmp_path):
    (tmp_path / "t.csv").write_text("x\n1\n")
    with pytest.raises(fb.InputError, match="Only a workbook"):
        fb.open_table(tmp_path / "t.csv", sheet="a")


def test_text_under_a_workbook_s_name_is_text(tmp_path, read):
    (tmp_path / "t.xls").write_text("x\ty\n1\ta\n")
    assert read(tmp_path / "t.xls") == {"x": [1], "y": ["a"]}


def test_errors_are_missing_and_text_is_read_by_its_rules(write, read):
    columns = {"a": [1.234, "#DIV/0!", 3], "b": ["1,5", 2, " 3"], "c": ["01067", "#N/A", "80331"]}
    path = write(rows_of(columns))
    assert read(path) == {"a": [1.234, None, 3], "b": [1.5, 2, 3], "c": ["01067", None, "80331"]}
    assert read(path, role=Role.COPY) == {name: list(map(str, cells)) for name, cells in columns.items()}


def test_kept_cells_keep_their_types(write, read):
    columns = {
        "id": [123456789012345, 2],
        "day": [dt.date(2024, 1, 15), None],
        "moment": [dt.datetime(2024, 1, 15), dt.datetime(2024, 1, 15, 10, 30)],
        "time": [dt.time(10, 30), dt.time(11)],
        "length": [dt.timedelta(hours=30), dt.timedelta(hours=1)],
        "flag": [True, False],
    }
    assert read(write(rows_of(columns)), role=Role.COPY) == columns


def test_dates_may_be_partly_text(write, read):
    days = read(write([["day"], [dt.date(2024, 1, 15)], ["2024-01-16"], ["#N/A"]]))["day"]
    assert [day and day.day for day in days] == [15, 16, None]


def test_a_refusal_names_the_row_of_the_sheet(write, read):
    with pytest.raises(fb.InputError, match="'many' in column 'x', row 12 of sheet 'Sheet' of .*t.xlsx"):
        read(write([["Title"], [], ["x", "y"], *([row, "a"] for row in range(8)), ["many", "a"]]))
    with pytest.raises(fb.InputError, match="totals row"):
        read(write([["x", "y"], ["a", 1], ["b", 2], [], ["Total", 3]]))


def test_a_merged_cell_is_the_value_of_each_row(write, read):
    path = write([["x", "y"], ["a", 1], [None, 2], [None, 3]], edit=lambda sheet: sheet.merge_cells("A2:A3"))
    assert read(path) == {"x": ["a", "a", None], "y": [1, 2, 3]}


def test_empty_rows_are_counted_or_kept(write, read):
    path = write([["x", "y"], [1, 2], [], [3, 4]])
    assert fb.open_table(path).blank_rows == 1
    assert read(path, ["x"], blank_rows="keep") == {"x": [1, None, 3]}
    assert read(write([["x"], [1], [], [3]])) == {"x": [1, None, 3]}


def test_a_sheet_without_a_header_needs_the_option(write, read):
    path = write([[None, 5.1, "a"], [None, 4.9, "b"], [None, 7.5, "a"]])
    with pytest.raises(fb.InputError, match="no header"):
        read(path)
    assert read(path, header=False) == {"x0": [5.1, 4.9, 7.5], "x1": ["a", "b", "a"]}
    assert read(path, ["n"], header=["n", "y"]) == {"n": [5.1, 4.9, 7.5]}
    assert read(path, header=True) == {"5.1": [4.9, 7.5], "a": ["b", "a"]}
    with pytest.raises(fb.InputError, match="1 names, .* 2 columns"):
        read(path, header=["n"])


def test_a_job_s_names_find_the_header(write, read):
    path = write([["Report", "May"], ["sky", "play"], ["sun", "yes"], ["rain", "no"]])
    assert read(path, ["play"]) == {"play": ["yes", "no"]}


def test_a_damaged_workbook_is_refused(write):
    path = write([["x"], [1]])
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(fb.InputError, match="t.xlsx as a workbook"):
        fb.open_table(path)


def test_without_the_reader_the_extra_is_named(write, monkeypatch):
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(fb.InputError, match=r"fastbayes\[excel\]"):
        fb.open_table(write([["x"], [1]]))

"""How cells become numbers, dates or text."""

import datetime
import random

import pytest

import fastbayes as fb
from fastbayes.tables.table import Role

MINUS = "\u2212"


def column(*cells, separator=";"):
    return f"x{separator}y\n" + "".join(f"{cell}{separator}a\n" for cell in cells)


def printed(moments):
    return [str(moment) for moment in moments]


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["02134", "10001"], {}, ["02134", "10001"]),
        (["02134", "10001", "10001-1234"], {}, ["02134", "10001", "10001-1234"]),
        (["02134", "10001"], {"kinds": {"x": "number"}}, [2134, 10001]),
        (["007", "1.5"], {}, [7, 1.5]),
        (["2", "5more", "2", "5more"], {}, ["2", "5more", "2", "5more"]),
        (["None", "NA", "?", "n/a"], {}, ["None", None, None, None]),
        (["US", "NA"], {"not_missing": ["NA"]}, ["US", "NA"]),
        (["1", "-", "-999"], {"missing": ["-", -999]}, [1, None, None]),
        (["1.5", "-999.0", "-999,00", "-9990"], {"missing": [-999]}, [1.5, None, None, -9990]),
        (["-99.90", "-99", "-9"], {"missing": [-99.9, -9.0]}, [None, -99, None]),
        (["120011", "350112"], {"date_format": "%Y%m%d"}, [120011, 350112]),
        (["150124"], {"date_format": "%d%m%y", "kinds": {"x": "number"}}, [150124]),
        (["1.234,5", "2"], {}, [1234.5, 2]),
        (["1.234.567", "2.000"], {}, [1234567, 2000]),
        (["1,234", "2"], {"decimal": ","}, [1.234, 2]),
        (["1,234", "2"], {"decimal": "."}, [1234, 2]),
        (["1.234", "2"], {"decimal": "."}, [1.234, 2]),
        (["1.234", "2"], {"decimal": ","}, [1234, 2]),
        (["$1,200.50", "-$3", "$-2", "4"], {}, [1200.5, -3, -2, 4]),
        (["1.200,50 €", "-3 €"], {}, [1200.5, -3]),
        (["1\u202f200,5", "1'200", "1\u2019200"], {}, [1200.5, 1200, 1200]),
        (["12,34,567.5", "1,000"], {}, [1234567.5, 1000]),
        ([f"{MINUS}1.5", "2", f"1e{MINUS}2", "\u20133"], {}, [-1.5, 2, 0.01, -3]),
        (["5%", "9%", "5%"], {}, ["5%", "9%", "5%"]),
        (["+1", "1e3", ".5"], {}, [1, 1000, 0.5]),
        (["1.2.3", "2.0.1", "10.4.0"], {}, ["1.2.3", "2.0.1", "10.4.0"]),
    ],
)
def test_cells(read, cells, options, expected):
    assert read(column(*cells), **options)["x"] == expected


@pytest.mark.parametrize("odd", ["00", "007"])
@pytest.mark.parametrize("row", [0, 299])
def test_one_padded_amount_does_not_make_codes(read, odd, row):
    cells = [str(100 + 37 * at) for at in range(300)]
    cells[row] = odd
    assert read(column(*cells))["x"] == list(map(float, cells))


def test_a_marker_that_is_a_number_counts_wherever_it_lies(read):
    assert read(column(*(at + 0.5 for at in range(200)), -999), missing=[-999])["x"][-2:] == [199.5, None]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-02-01", "2024-02-13"],
        ["01/02/2024", "13/02/2024"],
        ["01/02/24", "13/02/24"],
        ["01.02.24", "13.02.24"],
        ["2/1/24", "2/13/24"],
        ["1.2.2024", "13.2.2024 00:00"],
        ["2024/02/01", "2024/2/13"],
        ["2024. 02. 01.", "2024. 02. 13. 00:00"],
        ["Thu Feb 01 2024 01:00:00 GMT+0100 (Central European Standard Time)", "Tue Feb 13 2024"],
        ["2024年2月1日", "2024年2月13日"],
        ["1-Feb-24", "13 February 2024"],
        ["01FEB2024", "13FEB2024:00:00:00"],
        ["Feb 1, 2024", "February 13th, 2024 12:00 AM"],
        ["2024-02-01T01:00:00+01:00", "2024-02-13T00:00:00Z"],
        ["2024-02-01", "2024-02-12 19:00:00-05"],
    ],
)
def test_dates(read, cells):
    assert printed(read(column(*cells))["x"]) == ["2024-02-01 00:00:00", "2024-02-13 00:00:00"]


@pytest.mark.parametrize(
    "cell",
    [
        "2024-02-13 15:30:45.25+00",  # PostgreSQL
        "2024-02-13 15:30:45.2500000",  # SQL Server
        "2024-02-13 21:00:45.2500000 +05:30",
        "Feb 13 2024  3:30:45:250PM",
        "2024-02-13 15:30:45.250 UTC",  # BigQuery
        "2024-02-13 07:30:45.250 -0800",  # Snowflake
        "2024-02-13 15:30:45.250 Z",
        "13-FEB-24 03.30.45.250000000 PM",  # Oracle
        "2024-02-13-15.30.45.250000",  # Db2
        "2024-02-13 16:30:45.250 Europe/Paris",  # Trino
        "2024-02-13T16:30:45.25+01:00[Europe/Paris]",  # Java
        "2024-02-13 15:30:45,250",
        "20240213T153045.25Z",
        "2/13/2024 3:30:45.25 PM",
        "Tue, 13 Feb 2024 15:30:45.25 GMT",
        "Tue Feb 13 15:30:45.25 +0000 2024",
        "13/Feb/2024:15:30:45.25 +0000",
    ],
)
def test_timestamps_as_databases_export_them(read, cell):
    assert printed(read(column(cell, ""))["x"]) == ["2024-02-13 15:30:45.250000", "None"]


@pytest.mark.parametrize(
    "cell", ["1749-04", "1749/04", "04/1749", "Apr 1749", "1749 Apr", "1749Q2", "1749 Q2", "1749M04", "1749m4"]
)
def test_a_month_or_a_quarter_is_its_first_day(read, cell):
    assert read(column(cell))["x"] == [datetime.datetime(1749, 4, 1)]


def test_times_of_day_and_durations(read):
    cells = ["9:05", "1:30:15.5 PM", "38:00:00", "2 days 01:00:00", "-1 days +23:00:00", "-00:30:00", "3 days"]
    seconds = [length.total_seconds() for length in read(column(*cells))["x"]]
    assert seconds == [32_700, 48_615.5, 136_800, 176_400, -3600, -1800, 259_200]


@pytest.mark.parametrize("cells", [["24-01-15", "23-12-31"], ["24/01/15", "23/12/31"], ["24.01.15", "23.12.31"]])
def test_a_short_year_that_could_come_first_is_refused(read, cells):
    with pytest.raises(fb.InputError, match="ambiguous: day first or year first.*date_order"):
        read(column(*cells))
    assert printed(read(column(*cells), date_order="year")["x"]) == ["2024-01-15 00:00:00", "2023-12-31 00:00:00"]
    assert printed(read(column(*cells), date_order="day")["x"]) == ["2015-01-24 00:00:00", "2031-12-23 00:00:00"]


def test_a_later_cell_settles_where_the_year_is(read):
    assert read(column(*["24-01-15"] * 30, "99-12-31"))["x"][0] == datetime.datetime(2024, 1, 15)


@pytest.mark.parametrize(
    "date_format", ["%Y%m%d", "%d%m%y", "%Y-%j", "%A %d %B %Y", "%m|%d|%Y %I.%M %p", "%Y-%m-%d %H:%M:%S.%f %z (CET)"]
)
def test_a_date_format_reads_what_python_writes(read, date_format):
    generator = random.Random(0)
    start = datetime.datetime(1999, 1, 1, tzinfo=datetime.UTC)
    cells = [(start + datetime.timedelta(generator.uniform(0, 9000))).strftime(date_format) for _ in range(60)]
    expected = [datetime.datetime.strptime(cell, date_format).replace(tzinfo=None) for cell in cells]
    assert read(column(*cells), date_format=date_format, separator=";")["x"] == expected


def test_a_cell_that_contradicts_an_option_is_refused(read):
    with pytest.raises(fb.InputError, match="'01/15/2024' in column 'x', row 31 .* does not have the day first"):
        read(column(*["02/03/2024"] * 30, "01/15/2024"), date_order="day")
    with pytest.raises(fb.InputError, match="'0' in column 'x', row 31 .* does not fit the date format"):
        read(column(*[20240115] * 30, 0), date_format="%Y%m%d")


def test_neither_months_nor_prices_show_a_decimal_point(read):
    assert read(column("01.2024", "12.2024"))["x"] == [datetime.datetime(2024, 1, 1), datetime.datetime(2024, 12, 1)]
    for content in ["month;x\n01.2024;1.200\n02.2024;12.400\n", column("1.200 €", "950 €", separator="\t")]:
        with pytest.raises(fb.InputError, match="'1.200.* ambiguous"):
            read(content)


def test_digits_are_dates_only_when_asked(read):
    assert read(column(20240115))["x"] == [20240115]
    assert read(column(20240115), kinds={"x": "date"})["x"] == [datetime.datetime(2024, 1, 15)]
    with pytest.raises(fb.InputError, match="'45306' in column 'x', row 1 .* is not a date"):
        read(column(45306), kinds={"x": "date"})
    with pytest.raises(fb.InputError, match="'a' in column 'y', row 1 .* is not a plain number"):
        read(column(1), kinds={"y": "number"})


DAYS = [f"2024-01-{day:02}" for day in range(1, 29)]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, 2, "oops", 1, 2, 1], "'oops' in column 'x', row 3 of .*t.csv, is not a number"),
        ([*range(50), "none", "none"], "'none' in column 'x', row 51 .*--missing.*categorical"),
        ([*range(50), *["unknown"] * 200], "'unknown' in column 'x', row 51"),
        ([*range(60), *(f"about{at}" for at in range(40))], "'about0' in column 'x', row 61"),
        *(
            ([form.format(at) for at in range(50)], "row 1 .* plain number")
            for form in ["{} kg", "{}kg", "{}%", "({})", "{}.5-", "<{}", "USD {}", "{}.5D+03", "\uff11{}"]
        ),
        ([*["."] * 100, *(at + 0.5 for at in range(15))], "'.' in column 'x', row 1"),
        (["$1", "€2", "$3"], "'€2'.*not spelled like the rest"),
        (["1,234", 2], "'1,234'.*ambiguous.*decimal option"),
        (["1.234", 2], "'1.234'.*ambiguous.*decimal option"),
        (["01/02/2024", "03/04/2024"], "ambiguous.*date_order option"),
        ([*(f"{at}.5" for at in range(30)), "2,5"], "'2,5' in column 'x', row 31 .*not spelled like the rest"),
        ([*DAYS, "2024-02-30"], "'2024-02-30' in column 'x', row 29 .* no real date"),
        (["28/02/24", "31/02/24"], "'31/02/24'.* no real date"),
        ([*DAYS, "0000-00-00"], "'0000-00-00' in column 'x', row 29"),
        ([*DAYS, "15/01/2024"], "'15/01/2024' in column 'x', row 29 .*not spelled like the rest"),
        ([f"{day} 10:00 EST" for day in DAYS], "row 1 .*date_format option"),
        ([f"{day}. Januar 2024" for day in range(1, 29)], "row 1 .*date_format option"),
    ],
)
def test_nearly_numbers_and_dates_are_refused_with_the_cell(read, cells, message):
    with pytest.raises(fb.InputError, match=message):
        read(column(*cells))
    assert len(read(column(*cells), role=Role.CATEGORY)["x"]) == len(cells)


POOLS = [
    ["1", "20", "300"],
    ["2.5", "0.125"],
    ["1.234", "170.420"],
    ["1,5", "1.000,25"],
    ["01", "007"],
    ["word", "other"],
    ["", "NA"],
    ["$5"],
    ["€5"],
    ["01/02/2024", "03/04/2024"],
    ["13/02/2024"],
    ["24-01-15"],
    ["5 kg"],
]


@pytest.mark.parametrize("seed", range(60))
def test_neither_order_nor_the_other_columns_asked_for_change_a_reading(read, seed):
    generator = random.Random(seed)
    columns = []
    for _ in range(2):
        common, rare = generator.choices(POOLS, k=2)
        columns.append([*generator.choices(common, k=59), generator.choice(rare)])
    rows = [f"{row};{x};{y}\n" for row, (x, y) in enumerate(zip(*columns))]
    role = generator.choice([Role.ANY, Role.CATEGORY, Role.COPY])

    def outcome(rows, names):
        try:
            return read("n;x;y\n" + "".join(rows), names, role)
        except fb.InputError:
            return None

    alone = outcome(rows, ["x"])
    backwards = outcome(rows[::-1], ["x"])
    assert repr(alone and alone["x"]) == repr(backwards and backwards["x"][::-1])
    both = outcome(rows, ["x", "y"])
    assert (both is None) == (alone is None or outcome(rows, ["y"]) is None)
    assert both is None or repr(both["x"]) == repr(alone["x"])

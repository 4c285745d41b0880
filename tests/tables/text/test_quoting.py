import csv
import io
import random

import numpy as np
import pandas as pd
import pytest

import fastbayes as fb
from fastbayes.tables.table import Role
from fastbayes.tables.text.quote_masks import QuoteMasks
from tests.public_data import public

AWKWARD = ['5" pipe', "two\nlines", "a, b", "tab\there", '"quoted"', "C:\\", "plain"]


@pytest.mark.parametrize("separator", ",\t;")
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC])
@pytest.mark.parametrize("plain_rows", [0, 150])
def test_what_pandas_quotes_comes_back(read, separator, quoting, plain_rows):
    values = ["plain"] * plain_rows + AWKWARD
    frame = pd.DataFrame({"item": values, "n": range(len(values))})
    assert read(frame.to_csv(sep=separator, quoting=quoting, index=False))["item"] == values


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        (' "Smith, John"', "Smith, John"),
        (' "Smith" ', "Smith"),
        ('5" pipe', '5" pipe'),
        ('say "hi" now', 'say "hi" now'),
        ('"Big" Joe', '"Big" Joe'),
        ('"He said "hi" to me"', 'He said "hi" to me'),
        ('"5\\" pipe, \\"new\\""', '5" pipe, "new"'),  # as Spark and R write it
        ('"ends with \\"\\\\"', 'ends with "\\'),
    ],
)
def test_quotes_as_people_and_programs_write_them(read, cell, value):
    assert read(f'n,x,y\n1,{cell},"a"\n2,"b, c",d\n')["x"] == [value, "b, c"]


def test_an_escaped_quote_before_a_separator(read):
    assert read('"size" "n"\n"1" "5\\" pipe" 1\n"2" "rod" 2\n')["size"] == ['5" pipe', "rod"]
    assert read('x,y\n"5\\", 6",a\n"C:\\",b\n')["x"] == ['5", 6', "C:\\"]


def test_another_quote_character(read):
    assert read("'x','y'\n'a, b',1\n'c',2\n")["x"] == ["a, b", "c"]
    assert read("x,y\n~a, b~,1\nc,2\n", quote="~")["x"] == ["a, b", "c"]
    assert read('x,y\n"a,1\n"b",2\n', quote="none")["x"] == ['"a', '"b"']
    assert read("x,y\n'tis,1\nO'Brien,2\n")["x"] == ["'tis", "O'Brien"]


def with_strays(separator, first, second):
    cells = [f"word{row % 7}" for row in range(1000)]
    cells[199] = first
    cells[699] = second
    return cells, f"n{separator}x{separator}y\n" + "".join(f"1{separator}{cell}{separator}a\n" for cell in cells)


@pytest.mark.parametrize("second", ['"open', 'closed"', "plain"])
@pytest.mark.parametrize("names", [["x"], ["n"]])
def test_stray_quotes_are_refused(read, second, names):
    with pytest.raises(fb.InputError, match="quote in line 201 .*never.* closed.*--quote"):
        read(with_strays(",", '"open', second)[1], names)


@pytest.mark.parametrize("second", ['"open', 'closed"', "plain"])
def test_stray_quotes_between_tabs_are_text(read, second):
    cells, content = with_strays("\t", '"open', second)
    assert read(content)["x"] == cells


def test_a_cell_that_holds_rows_can_be_meant(read):
    assert len(read(with_strays(",", '"open', 'closed"')[1], quote='"')["x"]) == 500


def test_an_address_of_two_lines_is_no_stray(read):
    assert read('n,x\n1,"1 Main St\nSalem, OR"\n')["x"] == ["1 Main St\nSalem, OR"]


def test_tab_separated_messages_keep_their_quotes():
    table = fb.open_table(public("tables/sms-spam.tsv.gz"))
    label, message = table.names
    assert fb.NaiveBayes(kinds={message: "text"}).fit(table, label).training_.rows == 5574


@pytest.mark.parametrize("seed", range(30))
def test_random_cells_come_back_as_written(read, seed):
    generator = random.Random(seed)
    separator = generator.choice(",;\t")
    rows = [
        [f"r{row}", *("".join(generator.choices('ab ,;\t"\n\\é', k=generator.randint(1, 6))) for _ in range(3))]
        for row in range(40)
    ]
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=generator.choice(["\n", "\r\n"])).writerows(
        [list("nxyz"), *rows]
    )
    found = read(text.getvalue(), list("nxyz"), Role.VERBATIM, separator=separator)
    assert list(map(list, zip(*found.values()))) == rows


def walked(text):
    """The slow twin: whether the quotes are strict, and the line ends inside and outside them."""
    is_quoted, is_strict, inside, outside = False, True, [], []
    for place, character in enumerate(text):
        if character == '"':
            neighbour = text[place + 1 : place + 2] if is_quoted else text[max(0, place - 1) : place]
            is_strict &= neighbour in ("", ",", '"', "\n")
            is_quoted = not is_quoted
        elif character == "\n":
            (inside if is_quoted else outside).append(place + 1)
    return is_strict, is_quoted, bool(inside), max(outside, default=0)


def test_masks_agree_with_walking_the_text():
    generator = random.Random(0)
    outcomes = set()
    for _ in range(500):
        pieces = generator.choices(['"a",', '"a\nb"\n', "abc,", '"",', '"a""b"\n', '"'], [9, 1, 9, 2, 9, 0.5], k=60)
        text = "".join(pieces)[: generator.choice([0, 63, 64, 65, 128, 200])]
        masks = QuoteMasks(np.frombuffer(text.encode(), np.uint8), b",", b'"', b"\n")
        assert (masks.are_strict, masks.ends_in_quotes, masks.has_quoted_line_end, masks.end_of_records()) == walked(
            text
        )
        outcomes.add(masks.are_strict)
    assert outcomes == {True, False}

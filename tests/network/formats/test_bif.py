import gzip

import pytest

import fastbayes as fb
from tests.network.formats.networks import COLLIDER_BIF


@pytest.mark.parametrize(
    "text",
    [
        COLLIDER_BIF,
        "\ufeff" + COLLIDER_BIF.replace("\n", "\r\n"),
        COLLIDER_BIF.replace("\n", "\r"),
        COLLIDER_BIF.upper(),
        COLLIDER_BIF.replace("\n", " "),
        COLLIDER_BIF.replace("(0, 1) 0.6, 0.4", "default 0.6 0.4"),
        COLLIDER_BIF.replace("(0, 0)", '/* } ; */ property "a;b}" ; property see http://x.test/y ; // (1, 1)\n(0, 0)'),
        "\n".join(COLLIDER_BIF.split("\n")[4:] + COLLIDER_BIF.split("\n")[:4]),
        COLLIDER_BIF.encode() + "// caf\xe9".encode("cp1252"),
        gzip.compress(COLLIDER_BIF.encode()),
    ],
)
def test_rows_are_found_by_label_however_the_file_is_laid_out(load, text):
    assert load(text).query("C")[1] == pytest.approx(0.442)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("  (0, 1) 0.6, 0.4;\n", "", "Line 7: The table of 'C' has no row for A = 0, B = 1"),
        ("(0, 1) 0.6", "(1, 0) 0.6", r"Line 10: The row \(1, 0\) of 'C' is repeated"),
        ("(0, 1) 0.6", "(0, 2) 0.6", "Line 10: Variable 'B' has no state '2'"),
        ("0.6, 0.4;", "0.6, 0.3, 0.1;", "Line 10: .* has 3 numbers, not 2"),
        ("0.6, 0.4;", "0.6, 0.3;", "'C' given A = 0, B = 1 sum to 0.9"),
        ("0.6, 0.4;", "0.6, x;", "holds 'x', which is not a number"),
        ("0.9;\n}\n", "0.", "Line 7: This block is never closed"),
        ("A { type discrete [2] { 0, 1 };", "A { type continuous;", "Line 2: .* found 'type continuous"),
        ("(C | A, B)", "(C | A, Q)", "'Q', a parent of 'C', has no declared states"),
        ("probability (B) { table 0.4, 0.6; }", "", "'B' has no table"),
    ],
)
def test_a_fault_is_refused_with_its_file_and_line(load, old, new, message):
    with pytest.raises(fb.InputError, match=rf"n\.bif.*{message}"):
        load(COLLIDER_BIF.replace(old, new))


def test_another_encoding_must_be_named(load):
    text = COLLIDER_BIF.replace("C", "Größe")
    for encoding in ("cp1252", "utf-16"):
        with pytest.raises(fb.InputError, match="encoding"):
            load(text.encode(encoding))
        assert load(text.encode(encoding), encoding=encoding).query("Größe")[1] == pytest.approx(0.442)

import numpy as np
import pyarrow as pa
import pytest

from fastbayes.tables.cells import decoded
from fastbayes.tables.dictionaries import split_dictionary

TYPES = [pa.string(), pa.large_string(), pa.string_view()]


def check(cells):
    values, indices = split_dictionary(cells)
    indices.validate(full=True)
    values.validate(full=True)
    assert decoded(values).take(indices).to_pylist() == cells.to_pylist()
    return values.to_pylist()


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("seed", range(12))
def test_text_is_numbered_as_a_dict_would(dtype, seed):
    generator = np.random.default_rng(seed)
    known = [
        "".join(generator.choice(list("a\0é"), generator.integers(1, 5 + 3 * seed))) for _ in range(3 + 9 * seed**2)
    ]
    known += [""] + [None] * (seed % 2)
    cells = pa.array([known[at] for at in generator.integers(len(known), size=3000)], dtype)[seed * 5 : 2990 + seed]
    assert check(cells) == [value for value in dict.fromkeys(cells.to_pylist()) if value is not None]


@pytest.mark.parametrize("dtype", TYPES)
def test_strings_that_differ_in_any_one_byte_stay_apart(dtype):
    known = ["a" * at + "b" + "a" * (length - at - 1) for length in range(42) for at in range(length)]
    assert check(pa.array(known * 2, dtype)) == known


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize(
    "cells",
    [
        [],
        ["a", None, "a"],
        [None] * 20,
        [""] * 20,
        ["x" * 5000, "y"] * 10,
        *(list(map(str, range(n))) for n in (4096, 4097)),
    ],
    ids=["none", "few", "nulls", "empty", "long", "most", "too many"],
)
def test_columns_at_the_edges(dtype, cells):
    assert set(check(pa.array(cells, dtype))) - {None} == set(cells) - {None}

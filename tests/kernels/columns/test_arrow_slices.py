import numpy as np
import pyarrow as pa
import pytest

from fastbayes.tables.cells import record_of
from fastbayes_kernels.columns.encoding import encode
from fastbayes_kernels.columns.layout import COLUMN, FIRST_CODE, MISSING, TYPES, UNKNOWN
from fastbayes_kernels.columns.tallies import TALLIES


def codes_of(records, rows):
    codes = np.empty((len(records), rows), np.uint32)
    encode(records, codes, np.zeros((len(records), TALLIES), np.int64))
    return codes


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("base", [-3, 0, 4])
def test_codes_of_sliced_arrays_with_nulls(dtype, base):
    generator = np.random.default_rng(0)
    choices = [*range(-5, 12), *({"f": [0.5, np.nan, np.inf]}.get(dtype.kind, [])), *[2**32 + 5] * (dtype == "i8")]
    whole = pa.array(generator.choice(choices, 700).astype(dtype), mask=generator.random(700) < 0.2)
    for start, rows in [(0, 700), (3, 128), (9, 1), (13, 257), (669, 31)]:
        cells = whole.slice(start, rows)
        expected = [
            MISSING if x is None or x != x else FIRST_CODE + x - base if x in range(base, base + 6) else UNKNOWN
            for x in cells.to_pylist()
        ]
        assert codes_of(np.array([record_of(cells, base, 6)], COLUMN), rows)[0].tolist() == expected


def test_an_empty_window_holds_no_value():
    cells = np.array([0.0, -1.0, 1.0, np.nan])
    for base in (0, -1):
        assert codes_of(np.array([record_of(cells, base, 0)], COLUMN), 4).tolist() == [[1, 1, 1, 0]]

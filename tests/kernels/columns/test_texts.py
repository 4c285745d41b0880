import numpy as np
import pyarrow as pa
import pytest

from fastbayes_kernels.columns.texts import ENTRY, NO_ROOM, VIEW, number_texts

PLACE_SIZES = {pa.string(): 4, pa.large_string(): 8, pa.string_view(): VIEW}


def numbered(cells, entries=1000, text_bytes=50_000):
    """The distinct strings and each row's number, or None without room."""
    validity, places, *data = cells.buffers()
    size = PLACE_SIZES[cells.type]
    buffers = np.array([(buffer.address, buffer.address + buffer.size) for buffer in data] or [(0, 0)])
    text = np.empty(text_bytes, np.uint8)
    offsets = np.empty(entries + 1, np.int32)
    codes = np.empty(len(cells), np.int32)
    first = places.address + cells.offset * size
    bitmap = validity.address if validity else 0
    count = number_texts(first, size, buffers, bitmap, cells.offset, np.empty(entries, ENTRY), text, offsets, codes)
    if count == NO_ROOM:
        return None
    return [text[offsets[index] : offsets[index + 1]].tobytes().decode() for index in range(count)], codes.tolist()


@pytest.mark.parametrize("dtype", PLACE_SIZES)
def test_strings_are_numbered_in_the_order_in_which_they_first_occur(dtype):
    generator = np.random.default_rng(0)
    # Strings of every length about the key's, which differ in one place alone, or only by trailing zero bytes.
    choices = [None, "é", "\0", "\0\0"] * 20 + ["a" * length for length in range(40)]
    choices += ["a" * before + "b" + "a" * after for before in range(0, 34, 3) for after in range(0, 20, 2)]
    cells = pa.array([choices[index] for index in generator.integers(len(choices), size=600)], dtype).slice(5)
    values = cells.to_pylist()
    distinct = [value for value in dict.fromkeys(values) if value is not None]
    assert numbered(cells) == (distinct, [0 if value is None else distinct.index(value) for value in values])


def test_it_gives_up_without_room():
    cells = pa.array(["one", "two", "one", "three"])
    assert numbered(cells, entries=3, text_bytes=11) == (["one", "two", "three"], [0, 1, 0, 2])
    assert numbered(cells, entries=2) is None
    assert numbered(cells, text_bytes=10) is None

"""A column as its distinct values, and each cell's place among them."""

from collections.abc import Sized

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastbayes_kernels.columns.texts import ENTRY, MOST_DISTINCT, VIEW, number_texts

from .cells import is_text, to_arrow

_PLACE_SIZES = {pa.string().id: 4, pa.large_string().id: 8, pa.string_view().id: VIEW}
_OWN_PLACES = [to_arrow(np.arange(rows, dtype=np.int32)) for rows in range(8)]  # so few rows are their own dictionary
_MANY = 2048
_MOST_TEXT, _LONG_TEXT = 2**18, 64  # bytes, of all values and on average


def split_dictionary(cells: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The values, and indices into them. As in any Arrow dictionary, a value may be unused, repeated or null."""
    if size := _PLACE_SIZES.get(cells.type.id):
        if len(cells) < len(_OWN_PLACES):
            return cells, _OWN_PLACES[len(cells)]
        if found := _split_text(cells, size):
            return found
    cells = cells if pa.types.is_dictionary(cells.type) else cells.dictionary_encode()
    return cells.dictionary, cells.indices


def is_many(values: Sized, dtype: pa.DataType, known: int = 0) -> bool:
    """Whether values are better matched by Arrow than by a dict: many, and of a type whose equality they agree on.

    Arrow hashes all the `known` values anew for each match, so they must not be far more.
    """
    return len(values) >= _MANY and 16 * len(values) > known and (is_text(dtype) or pa.types.is_integer(dtype))


def places_among(values: pa.Array, known: pa.Array) -> np.ndarray:
    """Each value's place, or -1."""
    return pc.index_in(values, known).fill_null(-1).to_numpy().astype(np.int64)


def _split_text(cells: pa.Array, size: int) -> tuple[pa.Array, pa.Array] | None:
    """None if it has too many values for the kernel."""
    (validity, places, *data), rows, lead = cells.buffers(), len(cells), cells.offset % 8
    validity = validity[cells.offset // 8 :] if cells.null_count else None
    buffers = [(own.address, own.address + own.size) if own else (0, 0) for own in data or [None]]
    room, text = min(rows, MOST_DISTINCT), np.empty(min(_MOST_TEXT, rows * _LONG_TEXT), np.uint8)
    offsets, codes = np.empty(room + 1, np.int32), np.empty(lead + rows, np.int32)
    source = places.address + cells.offset * size, size, np.array(buffers), validity.address if validity else 0, lead
    if (count := number_texts(*source, np.empty(room, ENTRY), text, offsets, codes[lead:])) < 0:
        return None
    values = [None, pa.py_buffer(offsets[: count + 1].tobytes()), pa.py_buffer(text[: offsets[count]].tobytes())]
    indices = pa.Array.from_buffers(pa.int32(), rows, [validity, pa.py_buffer(codes)], cells.null_count, lead)
    return pa.Array.from_buffers(pa.string(), count, values, 0), indices

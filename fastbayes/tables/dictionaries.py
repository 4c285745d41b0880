"""A column as its distinct values, and each cell's place among them."""

from collections.abc import Sized

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastbayes_kernels.columns.texts import ENTRY, MOST_DISTINCT, NO_ROOM, VIEW, number_texts

from .cells import is_text, to_arrow

# The bytes of the offset or view with which each type of text finds a cell.
_PLACE_SIZES = {pa.string().id: 4, pa.large_string().id: 8, pa.string_view().id: VIEW}
# So few rows serve as their own dictionary, with the indices 0, 1, 2 and so on.
_FEW_ROWS = 8
_COUNTING = [to_arrow(np.arange(rows, dtype=np.int32)) for rows in range(_FEW_ROWS)]
_MANY = 2048
_MOST_TEXT = 2**18  # bytes, of all distinct values
_LONG_TEXT = 64  # bytes, on average over the rows


def split_dictionary(cells: pa.Array) -> tuple[pa.Array, pa.Array]:
    """The values, and indices into them. As in any Arrow dictionary, a value may be unused, repeated or null."""
    place_size = _PLACE_SIZES.get(cells.type.id)
    if place_size:
        if len(cells) < _FEW_ROWS:
            return cells, _COUNTING[len(cells)]
        split = _split_text(cells, place_size)
        if split:
            return split
    if not pa.types.is_dictionary(cells.type):
        cells = cells.dictionary_encode()
    return cells.dictionary, cells.indices


def is_many(values: Sized, dtype: pa.DataType, known: int = 0) -> bool:
    """Whether values are better matched by Arrow than by a dict: many, and of a type whose equality they agree on.

    Arrow hashes all the `known` values anew for each match, so they must not be far more.
    """
    return len(values) >= _MANY and 16 * len(values) > known and (is_text(dtype) or pa.types.is_integer(dtype))


def places_among(values: pa.Array, known: pa.Array) -> np.ndarray:
    """Each value's place, or -1."""
    return pc.index_in(values, known).fill_null(-1).to_numpy().astype(np.int64)


def _split_text(cells: pa.Array, place_size: int) -> tuple[pa.Array, pa.Array] | None:
    """None if it has too many values for the kernel."""
    rows = len(cells)
    validity, places, *data = cells.buffers()
    first_place = places.address + cells.offset * place_size
    extents = [(buffer.address, buffer.address + buffer.size) if buffer else (0, 0) for buffer in data or [None]]
    # The indices share the cells' null bitmap, so they start as far into its first byte as the cells do.
    first_byte, first_bit = divmod(cells.offset, 8)
    validity = validity[first_byte:] if cells.null_count else None
    bitmap = validity.address if validity else 0

    room = min(rows, MOST_DISTINCT)
    entries = np.empty(room, ENTRY)
    text = np.empty(min(_MOST_TEXT, rows * _LONG_TEXT), np.uint8)
    offsets = np.empty(room + 1, np.int32)
    codes = np.empty(first_bit + rows, np.int32)
    count = number_texts(
        first_place, place_size, np.array(extents), bitmap, first_bit, entries, text, offsets, codes[first_bit:]
    )
    if count == NO_ROOM:
        return None

    used_offsets = pa.py_buffer(offsets[: count + 1].tobytes())
    used_text = pa.py_buffer(text[: offsets[count]].tobytes())
    values = pa.Array.from_buffers(pa.string(), count, [None, used_offsets, used_text], 0)
    indices = pa.Array.from_buffers(pa.int32(), rows, [validity, pa.py_buffer(codes)], cells.null_count, first_bit)
    return values, indices

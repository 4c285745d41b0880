"""Free text as words: runs of letters and digits, in lower case."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastbayes_kernels.arrays import Codes, Floats, Integers

from ...statistics.categories import CategoryCounts
from ...statistics.counting import count_categories
from ...tables.batch import Batch, Place
from ...tables.cells import decoded, to_arrow
from ...tables.dictionaries import places_among
from ...tables.states import States


def split_words(batch: Batch, position: int) -> tuple[Integers, pa.DictionaryArray]:
    """Where each row's words start, and all words. Some are empty."""
    try:
        text = pc.utf8_lower(
            pc.utf8_normalize(decoded(to_arrow(batch.columns[position])).cast(pa.large_string()), "NFKC")
        )
    except pa.ArrowException:
        raise batch.refuse_type(position) from None
    words = pc.split_pattern_regex(text, r"[^\pL\pN\pM]+")
    return np.asarray(words.offsets, np.int64), words.values.dictionary_encode()


def count_words(batch: Batch, position: int, labels: Codes, classes: int, weights: Floats) -> CategoryCounts | None:
    starts, words = split_words(batch, position)
    kept, lengths = (
        pc.not_equal(words.dictionary, "").take(words.indices).to_numpy(zero_copy_only=False),
        np.diff(starts),
    )
    if not kept.any():
        return None
    column = Batch([words.filter(kept)], [batch.names[position]], 0, Place(batch.place.origin, range(int(kept.sum()))))
    each = weights.repeat(lengths)[kept] if len(weights) else weights
    return count_categories(column, np.zeros(1, np.int64), labels.repeat(lengths)[kept], classes, each)[0]


def word_codes(batch: Batch, position: int, vocabulary: States) -> tuple[Integers, np.ndarray]:
    """Where each row's words start, and each word's code. An unknown word's row of a table is zero."""
    starts, words = split_words(batch, position)
    places = places_among(words.dictionary, vocabulary.arrow.cast(words.dictionary.type))
    return starts, (places + 1)[words.indices.to_numpy()]

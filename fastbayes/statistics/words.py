"""Free text as words: runs of letters and digits, in lower case."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fastbayes_kernels.arrays import Integers

from ..tables.batch import Batch, Place
from ..tables.cells import decoded, to_arrow
from ..tables.dictionaries import places_among
from ..tables.states import States
from .categories import CategoryCounts
from .counting import count_categories
from .labelling import Labelling


class Words(NamedTuple):
    starts: Integers  # row i has the words from starts[i] up to starts[i + 1]
    words: pa.DictionaryArray  # some are empty


def split_words(batch: Batch, position: int) -> Words:
    try:
        text = decoded(to_arrow(batch.columns[position])).cast(pa.large_string())
        text = pc.utf8_lower(pc.utf8_normalize(text, "NFKC"))
    except pa.ArrowException:
        raise batch.refuse_type(position) from None
    split = pc.split_pattern_regex(text, r"[^\pL\pN\pM]+")
    return Words(np.asarray(split.offsets, np.int64), split.values.dictionary_encode())


def count_words(batch: Batch, position: int, labelling: Labelling) -> CategoryCounts | None:
    starts, words = split_words(batch, position)
    is_word = pc.not_equal(words.dictionary, "").take(words.indices).to_numpy(zero_copy_only=False)
    if not is_word.any():
        return None

    rows = np.arange(batch.rows).repeat(np.diff(starts))[is_word]
    weights = labelling.weights[rows] if labelling.is_weighted else labelling.weights
    each_word = Labelling(labelling.labels[rows], labelling.classes, weights)
    column = Batch([words.filter(is_word)], [batch.names[position]], 0, Place(batch.place.origin, range(len(rows))))
    return count_categories(column, np.zeros(1, np.int64), each_word)[0]


def find_words(batch: Batch, position: int, vocabulary: States) -> tuple[Integers, Integers]:
    """Where each row's words start, and each word's place in the vocabulary, or -1."""
    starts, words = split_words(batch, position)
    places = places_among(words.dictionary, vocabulary.arrow.cast(words.dictionary.type))
    return starts, places[words.indices.to_numpy()]

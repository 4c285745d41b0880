"""A fitted additive classifier, as plain data."""

from collections.abc import Mapping
from typing import NamedTuple

from fastbayes_kernels.arrays import Floats

from ...features.schema import Schema
from ..terms.parameters import SumOfTerms


class Support(NamedTuple):
    """What stands behind a term's values.

    Its arrays have an axis for each column, laid out like the codes: MISSING, UNKNOWN, and from FIRST_CODE on the
    states, the words, or an interaction's groups.
    """

    weights: Floats  # of the training rows in each cell
    stderr: Floats | None  # (codes, classes), given the other terms. An interaction has none


class AdditiveParameters(NamedTuple):
    """With two classes, the first one's values are all zero, so the second one's are the log-odds.

    With more, the values of a cell add up to zero over the classes. A single column's term is centred on its training
    rows, except for free text.
    """

    model: SumOfTerms
    supports: Mapping[tuple[str, ...], Support]  # by each term's columns
    total_weight: float  # of the training rows, on the scale of the supports

    @property
    def schema(self) -> Schema:
        return self.model.schema

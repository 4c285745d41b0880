"""What a network needs of a variable's distribution."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fastbayes_kernels.arrays import Floats

from ...tables.states import States


class Family(NamedTuple):
    """A variable and its parents."""

    name: str
    parents: Sequence[str]
    states: Mapping[str, States]  # of these variables, and perhaps of others


class Distribution(ABC):
    """A variable's distribution given its parents. It holds parameters, and knows nothing of the graph."""

    @abstractmethod
    def compile(self, family: Family, table: Floats) -> Distribution:
        """Check it against its family, and write the table that the kernels read.

        The axes of `table` are the parents in order, then the variable. Returns the distribution for the network to
        keep, which shares no memory with what the user gave.
        """

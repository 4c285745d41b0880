"""The states of a column."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pyarrow as pa
import pytest

from fastbayes.tables.states import Bins, States


@pytest.mark.parametrize(
    ("kind", "arguments", "lookup"),
    [(Bins, [np.array([0.5])], "same_codes"), (States, [[1, 3], pa.int64()], "window")],
)
def test_threads_that_ask_at_once_get_the_lookup_that_is_kept(kind, arguments, lookup):
    """Kernels hold only its address, so a copy that was dropped would be read after it was freed."""
    states = kind(*arguments)
    both_are_making_it = threading.Barrier(2, timeout=10)

    class Delayed(kind):
        def __len__(self):
            both_are_making_it.wait()
            return super().__len__()

    states.__class__ = Delayed
    with ThreadPoolExecutor(2) as pool:
        one, other = pool.map(getattr, [states] * 2, [lookup] * 2)
    assert one is other is getattr(states, lookup)

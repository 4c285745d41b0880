"""Work on several threads, with results in order.

Kernels release the GIL, so plain threads run them side by side. A pool lasts for one job: nothing is
left over for a forked child to wait on, and callers on different threads share nothing.
"""

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from itertools import chain, islice
from typing import Any

from .errors import InputError

_this_thread = threading.local()  # its `limit`, if it has one, overrides the number of threads


def thread_count() -> int:
    """FASTBAYES_THREADS, or else the number of cores that this process may use."""
    limit = getattr(_this_thread, "limit", None)
    if limit:
        return limit
    setting = os.environ.get("FASTBAYES_THREADS", "").strip()
    if not setting:
        return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if not setting.isdecimal() or int(setting) < 1:
        raise InputError(f"FASTBAYES_THREADS must be a whole number from 1 up, not {setting!r}.")
    return int(setting)


@contextmanager
def limited_threads(count: int) -> Iterator[None]:
    """Within the block, this thread's jobs use this many."""
    before = getattr(_this_thread, "limit", None)
    _this_thread.limit = count
    try:
        yield
    finally:
        _this_thread.limit = before


def _work_alone() -> None:
    _this_thread.limit = 1


def ordered_map[Item, Result](function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, with a bounded number of items in flight. A single item, or a worker's own, runs on the calling thread."""
    items = iter(items)
    first = deque(islice(items, 2))
    if len(first) < 2:
        return map(function, first)
    # Taking them out of the deque lets each be freed as soon as it is done with.
    items = chain((first.popleft() for _ in range(2)), items)
    threads = thread_count()
    return map(function, items) if threads == 1 else _map_on_pool(function, items, threads)


def _map_on_pool[Item, Result](
    function: Callable[[Item], Result], items: Iterator[Item], threads: int
) -> Iterator[Result]:
    pool = ThreadPoolExecutor(threads, thread_name_prefix="fastbayes", initializer=_work_alone)
    pending: deque[Future[Result]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            while pending and (len(pending) > threads or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def read_ahead[Item](items: Iterator[Item]) -> Iterator[Item]:
    """Produce the next item on another thread while the caller works on this one."""
    if thread_count() == 1:
        yield from items
        return
    with ThreadPoolExecutor(1, thread_name_prefix="fastbayes-reader") as pool:
        coming = pool.submit(list, islice(items, 1))
        while True:
            ready = coming.result()  # a list of one item, or of none at the end
            if not ready:
                return
            coming = pool.submit(list, islice(items, 1))
            yield ready.pop()


class kept_property[Value](cached_property[Value]):
    """Like `cached_property`, for a value of which a kernel holds only the address.

    Threads that make it at once all get the first one made. With `cached_property` the last would replace it, and
    free it while it is in use.
    """

    def __get__(self, instance: object, owner: type[Any] | None = None) -> Any:
        if instance is None:
            return self
        assert self.attrname is not None
        return vars(instance).setdefault(self.attrname, self.func(instance))

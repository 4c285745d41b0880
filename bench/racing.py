"""Jobs on which fastbayes races its peers. Each contender of each job is one pytest-benchmark test."""

import functools
import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest

OURS = "fastbayes"
_SECONDS_FOR_EACH = 1.0


class Race(NamedTuple):
    """`contenders` are called without arguments. `check` gets our answer and a peer's, and asserts on them."""

    contenders: dict[str, Callable]
    check: Callable
    units: dict[str, int] | None = None  # how much of the job each did, where a slow peer does only a part


class Job(NamedTuple):
    name: str
    targets: dict[str, float]  # for each peer, its time over ours
    prepare: Callable[[], Race]


def close(tolerance=1e-9):
    return functools.partial(np.testing.assert_allclose, rtol=0, atol=tolerance)


def races(jobs):
    """Parametrise a test with `job` and `contender`."""
    cases = [pytest.param(job, name, id=f"{job.name}: {name}") for job in jobs for name in (OURS, *job.targets)]
    return pytest.mark.parametrize(("job", "contender"), cases)


@functools.lru_cache(maxsize=1)
def _prepared(prepare):
    race = prepare()
    return race, race.contenders[OURS]()


def run(benchmark, job, contender):
    """Check the contender's answer against ours, which also warms it up, and then time it."""
    race, ours = _prepared(job.prepare)
    call = race.contenders[contender]
    started = time.perf_counter()
    answer = call()
    seconds = time.perf_counter() - started
    if contender != OURS:
        race.check(ours, answer)
    del answer
    units = race.units[contender] / race.units[OURS] if race.units else 1
    benchmark.group = job.name
    benchmark.extra_info.update(contender=contender, target=job.targets.get(contender), share=units)
    benchmark.pedantic(call, rounds=int(np.clip(_SECONDS_FOR_EACH / seconds, 3, 2000)))

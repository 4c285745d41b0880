"""Jobs on which fastbayes races its peers. Each contender of each job is one pytest-benchmark test."""

import functools
import os
import subprocess
import sys
import time
import timeit
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest

OURS = "fastbayes"
_SECONDS_FOR_EACH, _LONG = 1.0, 3.0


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
    fewest = 3 if seconds < _LONG else 1
    benchmark.pedantic(call, rounds=int(np.clip(_SECONDS_FOR_EACH / seconds, fewest, 2000)))


def best(call):
    """Seconds, for a figure that is not a race."""
    first = timeit.timeit(call, number=1)
    return min(timeit.repeat(call, number=1, repeat=int(np.clip(0.5 / first, 2 if first < _LONG else 1, 50))))


def figure(value):
    return f"{float(f'{value:.3g}'):,g}"


def command(*arguments, **settings):
    """The seconds that Python takes with these arguments, and these settings in its environment."""
    started = time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True, env=os.environ | settings)
    return time.perf_counter() - started


def on_threads(work):
    """A race between two threads and one, whose results must be equal."""
    if (os.cpu_count() or 1) < 2:
        pytest.skip("there is only one core")

    def with_threads(threads):
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("FASTBAYES_THREADS", threads)
            return work()

    contenders = {OURS: functools.partial(with_threads, "2"), "one thread": functools.partial(with_threads, "1")}
    return Race(contenders, np.testing.assert_array_equal)


def peak_megabytes(*arguments):
    """Of a command, on two threads."""
    if sys.platform != "linux":
        pytest.skip("the peak is read from /proc")
    report = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
    program = [sys.executable, "-c", f"{report}; from fastbayes.cli import run; run()", *map(str, arguments)]
    status = subprocess.run([*program, "--threads", "2"], check=True, capture_output=True, text=True)
    return int(status.stdout.partition("VmHWM:")[2].split()[0]) / 1024

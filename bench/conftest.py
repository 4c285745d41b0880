"""Hold every library to one thread, and print each peer's time beside ours."""

import os

for _name in ("FASTBAYES_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[_name] = "1"
os.environ["JAX_ENABLE_X64"] = "1"
os.environ["JAX_PLATFORMS"] = "cpu"

import pyarrow as pa  # noqa: E402
import pytest  # noqa: E402

from .racing import OURS, figure  # noqa: E402

pa.set_cpu_count(1)
_NOTES = pytest.StashKey[list]()


def _pin(cores):
    for thread in os.listdir("/proc/self/task"):  # noqa: PTH208
        os.sched_setaffinity(int(thread), cores)


@pytest.fixture(autouse=True)
def one_core(request):
    """JAX has no setting for its threads, so on Linux the process is held to one core as well."""
    if not hasattr(os, "sched_setaffinity") or request.node.get_closest_marker("all_cores"):
        yield
        return
    cores = os.sched_getaffinity(0)
    _pin({max(cores)})
    yield
    _pin(cores)


@pytest.fixture
def note(request):
    """Add a line to the summary, for a figure that is not a race."""
    return request.config.stash.setdefault(_NOTES, []).append


def pytest_configure(config):
    config.addinivalue_line("markers", "all_cores: not held to one core")


def _time(seconds):
    scale, unit = next(
        pair for pair in ((1, "s"), (1e3, "ms"), (1e6, "us")) if seconds * pair[0] >= 1 or "u" in pair[1]
    )
    return f"{figure(seconds * scale)} {unit}"


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter, config):
    timed = [timing for timing in config._benchmarksession.benchmarks if timing and timing.extra_info]
    ours = {timing.group: timing.stats.min for timing in timed if timing.extra_info["contender"] == OURS}
    write = terminalreporter.write_line
    terminalreporter.section("best times, and the peer's over ours")
    write("| Job | Peer | Ours | Peer's | Ratio | Target |\n|---|---|--:|--:|--:|--:|")
    for timing in timed:
        info = timing.extra_info
        if info["contender"] != OURS and timing.group in ours:
            own, theirs = ours[timing.group], timing.stats.min / info["share"]
            verdict = "" if theirs / own >= info["target"] else ", missed"
            cells = timing.group, info["contender"], _time(own), _time(theirs), f"{figure(theirs / own)}x"
            write(f"| {' | '.join(cells)} | {info['target']:.3g}x{verdict} |")
    for line in config.stash.get(_NOTES, []):
        write(line)

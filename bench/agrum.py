"""pyAgrum at its fastest: one thread, one engine reused, targets set, integer ids."""

import multiprocessing
import resource
import time

from tests.network.peers import gum

PYAGRUM = "pyAgrum"
_ENGINES = gum.VariableElimination, gum.LazyPropagation, gum.ShaferShenoyInference
_TRIAL_SECONDS, _TRIAL_BYTES = 10, 2**33

gum.setNumberOfThreads(1)


def _trial(prepare, engine, answer):
    resource.setrlimit(resource.RLIMIT_DATA, (_TRIAL_BYTES, _TRIAL_BYTES))
    call, times = prepare(engine), []
    while len(times) < 3 and sum(times) < 1:
        started = time.perf_counter()
        call()
        times.append(time.perf_counter() - started)
    answer.value = min(times)


def fastest(prepare):
    """`prepare(engine)` gives a job to call. Each engine is tried in a child process, with capped time and memory."""
    context, seconds = multiprocessing.get_context("fork"), {}
    for engine in _ENGINES:
        answer = context.Value("d", float("inf"))
        (child := context.Process(target=_trial, args=(prepare, engine, answer))).start()
        child.join(min([_TRIAL_SECONDS, *(1 + 5 * best for best in seconds.values())]))
        child.kill()
        seconds[engine] = answer.value
    return prepare(min(seconds, key=seconds.get))

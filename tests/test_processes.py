"""Threads, forks, the kernel cache and read-only installs."""

import functools
import multiprocessing
import os
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import fastbayes as fb
import fastbayes_kernels
from tests.generated import mixed_table
from tests.network.reference import heart

PROGRAM = """
import fastbayes as fb, numpy as np
model = fb.NaiveBayes("gaussian").fit(np.array([[0.], [2], [4], [6]]), np.array([0, 0, 1, 1]))
print(f"{model.predict_proba(np.array([[2.5]]))[0, 0]:.6f}")
"""


def start(program, folder, **settings):
    command = [sys.executable, "-c", program]
    return subprocess.Popen(command, cwd=folder, env=os.environ | settings, stdout=subprocess.PIPE, text=True)


@pytest.fixture
def copy_of_kernels(tmp_path):
    source = Path(fastbayes_kernels.__file__).parent
    return shutil.copytree(source, tmp_path / source.name, ignore=shutil.ignore_patterns("__pycache__"))


@pytest.mark.filterwarnings("ignore:.*fork.*")
def test_threads_and_a_forked_child_get_the_same_answers(monkeypatch):
    monkeypatch.setenv("FASTBAYES_THREADS", "2")
    table = mixed_table(300_000)
    model = fb.NaiveBayes().fit(table, "label")
    expected = model.predict_proba(table)
    with ThreadPoolExecutor(4) as pool:
        for answer in pool.map(model.predict_proba, [table] * 8):
            assert_array_equal(answer, expected)
    fork = multiprocessing.get_context("fork")
    (
        child := fork.Process(target=lambda: assert_array_equal(model.predict_proba(table), expected), daemon=True)
    ).start()
    child.join(60)
    assert child.exitcode == 0


def test_eight_processes_start_together_on_an_empty_cache(tmp_path):
    processes = [start(PROGRAM, tmp_path, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(8)]
    assert [process.communicate(timeout=600)[0] for process in processes] == ["0.880797\n"] * 8
    assert start(PROGRAM, tmp_path, NUMBA_CACHE_DIR=str(tmp_path)).communicate()[0] == "0.880797\n"


def test_it_runs_where_no_cache_can_be_written(copy_of_kernels, tmp_path):
    (blocked := copy_of_kernels / "__pycache__").touch()  # a file in a folder's place stops even root
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    output = start(PROGRAM + "import fastbayes_kernels as k; print(k.__path__[0])", tmp_path, **nowhere).communicate()[
        0
    ]
    assert output.split() == ["0.880797", str(copy_of_kernels)]


def test_a_changed_callee_is_compiled_again(copy_of_kernels, tmp_path):
    caller = "from .compiling import kernel\nfrom .callee import inner\n@kernel\ndef outer(): return inner()"
    (copy_of_kernels / "caller.py").write_text(caller)
    for value in ("1", "22"):
        callee = f"from .compiling import subroutine\n@subroutine\ndef inner(): return {value}"
        (copy_of_kernels / "callee.py").write_text(callee)
        program = "from fastbayes_kernels.caller import outer; print(outer())"
        assert start(program, tmp_path).communicate()[0].strip() == value


def test_help_loads_neither_numba_nor_arrow(tmp_path):
    program = "import sys, fastbayes.cli; print({'numba', 'pyarrow', 'numpy'} & set(sys.modules))"
    assert start(program, tmp_path).communicate()[0] == "set()\n"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_a_stopped_command_ends_promptly_and_leaves_the_earlier_output(stop, tmp_path):
    heart().save(tmp_path / "n.bif")
    (output := tmp_path / "rows.parquet").write_bytes(b"earlier")
    arguments = [sys.executable, "-m", "fastbayes", "sample", tmp_path / "n.bif", "-n", str(10**12), "-o", output]
    caught = signal.SIGINT if stop == signal.SIGKILL else stop
    restore = functools.partial(signal.signal, caught, signal.SIG_DFL)  # a background job inherits "ignore"
    with subprocess.Popen(arguments, preexec_fn=restore) as process:
        try:
            while process.poll() is None and not any(path.stat().st_size for path in tmp_path.glob(".*.tmp")):
                time.sleep(0.05)
            assert process.poll() is None
            process.send_signal(stop)
            assert process.wait(60) != 0
        finally:
            process.kill()
    assert output.read_bytes() == b"earlier"
    assert stop == signal.SIGKILL or not list(tmp_path.glob(".*.tmp"))


def test_after_compiling_ahead_a_command_compiles_nothing(tmp_path):
    def cached():
        return sorted(Path(fastbayes_kernels.__file__).parent.rglob("*.nbc"))

    heart().sample_file(500, rows := tmp_path / "rows.csv", seed=0)
    fb.compile_kernels()
    before = cached()
    numbers = np.random.default_rng(0).random((5000, 2))
    fb.NaiveBayes().fit(numbers, numbers[:, 0] > 0.5)
    fb.learn_structure(numbers, sample_weight=1 + numbers[:, 0])
    for line in (f"learn {rows} -o n.fbm", "query n.fbm -e BP=high --method gibbs", f"fit {rows} -t HD --holdout 0.5"):
        subprocess.run([sys.executable, "-m", "fastbayes", *line.split()], cwd=tmp_path, check=True)
    assert cached() == before


def test_a_command_leaves_no_copy_of_its_standard_input(tmp_path):
    command = [sys.executable, "-m", "fastbayes", "info", "-"]
    for text, code in [("a,b\n1,2\n2,3\n", 0), ("a,b\n1,2\n1,2\n3\n", 1)]:
        done = subprocess.run(
            command, input=text.encode(), env=os.environ | {"TMPDIR": str(tmp_path)}, capture_output=True
        )
        assert (done.returncode, list(tmp_path.iterdir())) == (code, [])

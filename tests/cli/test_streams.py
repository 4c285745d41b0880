"""Whole processes, with their standard streams as a shell sets them up."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq
import pytest

import fastbayes as fb

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="they use /dev/stdout, /dev/full and /proc")
ROWS = "x\n是\n否\n"


@pytest.fixture
def shell(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(ROWS)
    fb.NaiveBayes().fit({"x": ["是", "否"]}, ["好", "坏"]).save("m.fbm")
    fb.Network({"天气": ["晴", "雨"]}, {}, {"天气": [0.5, 0.5]}).save("n.fbm")

    def run(line, status=0):
        done = subprocess.run(
            line.replace("fastbayes", f"{sys.executable} -m fastbayes"), shell=True, capture_output=True
        )
        assert (done.returncode, b"Traceback" in done.stderr, b"Exception" in done.stderr) == (status, False, False)
        return done

    return run


@pytest.mark.parametrize("ending", ["-o /dev/stdout >> log.csv", "-o /dev/fd/3 3>> log.csv", "-o link.csv >> log.csv"])
def test_scores_are_appended_where_the_shell_says_so(shell, ending):
    Path("log.csv").write_text("earlier\n")
    Path("link.csv").symlink_to("/dev/stdout")
    shell(f"fastbayes score m.fbm in.csv {ending}")
    lines = Path("log.csv").read_text().splitlines()
    assert (lines[0], len(lines)) == ("earlier", 4)


@pytest.mark.parametrize("ending", ["- -o in.csv < in.csv", "/dev/stdin -o in.csv < in.csv", "in.csv >> in.csv"])
def test_an_input_is_known_behind_a_standard_stream(shell, ending):
    assert b"also an input" in shell(f"fastbayes score m.fbm {ending}", 1).stderr
    assert Path("in.csv").read_text() == ROWS


@pytest.mark.parametrize("line", ["show m.fbm", "query n.fbm", "query n.fbm --plan", "show n.fbm"])
def test_a_console_that_lacks_characters_gets_their_numbers(shell, line):
    output = shell(f"PYTHONIOENCODING=cp1252 fastbayes {line}").stdout
    assert output
    assert b"\\u" in output or "plan" in line


@pytest.mark.parametrize("line", ["show m.fbm", "query n.fbm --json", "score m.fbm in.csv", "--help"])
def test_a_full_disk_gets_one_message(shell, line):
    message = shell(f"fastbayes {line} > /dev/full", 1).stderr
    assert message == b"Error: Cannot write standard output: No space left on device.\n"


@pytest.mark.parametrize(("name", "distinct"), [("t.parquet", 3), ("t.parquet", 2**15), ("t.csv", 2**15)])
def test_long_kept_cells_are_read_a_few_at_a_time(shell, name, distinct):
    """They take 328 MB in all, and as one batch about three times that."""
    rows = 2**15
    notes = pa.array([f"{number:010}" * 1000 for number in range(distinct)]).take(np.arange(rows) % distinct)
    table = pa.table({"x": ["是"] * rows, "note": notes})
    (pq.write_table if name.endswith("parquet") else pa.csv.write_csv)(table, name)
    peak = "import atexit, pyarrow; atexit.register(lambda: print(pyarrow.default_memory_pool().max_memory()))"
    arguments = ["score", "m.fbm", name, "--keep", "note", "-o", "out.parquet", "--threads", "2"]
    program = [sys.executable, "-c", f"{peak}; from fastbayes.cli import run; run()", *arguments]
    assert int(subprocess.run(program, check=True, capture_output=True).stdout) < 200e6
    assert pq.read_table("out.parquet")["note"].equals(table["note"])

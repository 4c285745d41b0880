"""One R process with bnlearn, which evaluates expressions."""

import functools
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

BNLEARN = "bnlearn"
FOLDER = tempfile.TemporaryDirectory()
_SERVER = """
suppressMessages(library(bnlearn)); set.seed(0); input <- file("stdin", "r")
while (length(line <- readLines(input, 1))) {
  cat(format(eval(parse(text = line)), digits = 17), "\\n"); flush(stdout())
}
"""


@functools.cache
def _process():
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "library(bnlearn)"], capture_output=True).returncode
    ):
        pytest.skip("R and its package bnlearn are not installed")
    (script := Path(FOLDER.name, "server.R")).write_text(_SERVER)
    return subprocess.Popen(["Rscript", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)


def evaluate(expression):
    """The numbers that an expression gives."""
    _process().stdin.write(expression + "\n")
    if not (line := _process().stdout.readline()):
        _process.cache_clear()
        raise RuntimeError(f"R failed on {expression}")
    return [float(word) for word in line.split()]


def send_network(network):
    """Make it R's `net`."""
    network.save(path := Path(FOLDER.name, "network.net"))
    evaluate(f'net <- read.net("{path}"); 0')

"""Each command with an empty kernel cache, and again with a full one."""

import tempfile
from functools import cache
from pathlib import Path

import pyarrow.csv
import pytest

import fastbayes as fb
from tests.network.reference import heart

from .racing import command
from .test_interfaces import make_table

FOLDER = tempfile.TemporaryDirectory()
COMMANDS = {
    "fit": "DATA -t y -o OUT",
    **{f"fit --model {model}": "DATA -t y -o OUT" for model in ("naive-bayes", "regression", "tan", "network", "tree")},
    "score": "MODEL DATA",
    "evaluate": "MODEL DATA",
    "show": "MODEL",
    "query": "NETWORK HD -e BP=high",
    "query --method gibbs": "NETWORK HD -e BP=high",
    "sample": "NETWORK -n 1000",
    "learn": "DATA -o OUT",
    "info": "DATA",
    "convert": "NETWORK OUT",
    "compile": "",
}


@cache
def files():
    names = {"DATA": "data.csv", "MODEL": "model.fbm", "NETWORK": "network.bif", "OUT": "out.fbm"}
    paths = {word: Path(FOLDER.name, name) for word, name in names.items()}
    pyarrow.csv.write_csv(make_table(1000), paths["DATA"])
    fb.NaiveBayes().fit(paths["DATA"], "y").save(paths["MODEL"])
    heart().save(paths["NETWORK"])
    return paths


@pytest.mark.parametrize("name", COMMANDS)
def test_first_run(note, tmp_path, name):
    arguments = [files().get(word, word) for word in f"-m fastbayes {name} {COMMANDS[name]}".split()]
    first, *later = (command(*arguments, NUMBA_CACHE_DIR=str(tmp_path)) for _ in range(3))
    note(f"first runs | `{name}` | {first:.1f} s | {min(later):.1f} s |")

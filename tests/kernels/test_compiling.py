import os
import subprocess
import sys

import numpy as np

import fastbayes as fb
from fastbayes_kernels.compiling import digest_of_sources


def test_a_change_in_a_subfolder_changes_the_digest(tmp_path):
    source = tmp_path / "family" / "deeper" / "callee.py"
    source.parent.mkdir(parents=True)
    source.write_text("STEP = 1")
    before = digest_of_sources(tmp_path)
    assert digest_of_sources(tmp_path) == before
    source.write_text("STEP = 2")
    assert digest_of_sources(tmp_path) != before


def test_without_the_compiler_a_tracer_enters_kernels_and_the_answers_are_the_same(tmp_path):
    rows = {"x": [0.5, 1.5, None, 4.0, 3.5, 5.0] * 4, "kind": ["a", "b", "a", None, "c", "c"] * 4}
    labels = [0, 0, 0, 1, 1, 1] * 4
    program = f"""
import sys, numpy, fastbayes
model = fastbayes.NaiveBayes().fit({rows}, {labels})
entered = set()
sys.settrace(lambda frame, event, argument: entered.add(frame.f_code.co_name))
numpy.save("answers.npy", model.predict_proba({rows}))
assert "stage_panel" in entered
"""
    command = [sys.executable, "-W", "error::RuntimeWarning", "-c", program]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}, check=True)
    expected = fb.NaiveBayes().fit(rows, labels).predict_proba(rows)
    np.testing.assert_allclose(np.load(tmp_path / "answers.npy"), expected, rtol=1e-12)

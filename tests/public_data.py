"""Find the public tables and networks, which are not part of the project."""

import os
from pathlib import Path

import pytest


def public(relative):
    """A path under FASTBAYES_DATA. The calling test is skipped if it is absent."""
    folder = os.environ.get("FASTBAYES_DATA")
    if not folder or not Path(folder, relative).exists():
        pytest.skip(f"{relative} is not in the folder that FASTBAYES_DATA names; see docs/development.md")
    return Path(folder, relative).resolve()

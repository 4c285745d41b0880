import shlex

import pytest
from click.testing import CliRunner

from fastbayes.cli import main


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Run a command line in an empty folder, and check how it ends."""
    monkeypatch.chdir(tmp_path)

    def run(line, status=0, stdin=None):
        result = CliRunner().invoke(main, shlex.split(line), stdin, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run

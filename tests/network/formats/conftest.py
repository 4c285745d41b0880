import pytest

import fastbayes as fb


@pytest.fixture
def load(tmp_path):
    """Open text or bytes as a file of some name."""

    def from_text(text, name="n.bif", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return fb.load(tmp_path / name, **options)

    return from_text

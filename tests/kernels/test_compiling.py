from fastbayes_kernels.compiling import digest_of_sources


def test_a_change_in_a_subfolder_changes_the_digest(tmp_path):
    source = tmp_path / "family" / "deeper" / "callee.py"
    source.parent.mkdir(parents=True)
    source.write_text("STEP = 1")
    before = digest_of_sources(tmp_path)
    assert digest_of_sources(tmp_path) == before
    source.write_text("STEP = 2")
    assert digest_of_sources(tmp_path) != before

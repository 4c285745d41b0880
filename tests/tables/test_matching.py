import pytest

from fastbayes.tables.matching import Matcher


@pytest.mark.parametrize(
    ("known", "value", "place"),
    [
        (["yes", "Yes"], "Yes", 1),
        (["yes", "Yes"], "YES", None),
        (["no", "Zürich"], " ZU\u0308RICH ", 1),
        (["01", "1"], 1, 1),
        (["01", "1"], "1.0", 1),
        (["1"], "01", None),
        ([0, 1], "1.0", 1),
        ([2134], "02134", 0),
        ([2**60, 2**60 + 1], str(2**60 + 1), 1),
        ([False, True], "TRUE", 1),
        (["false", "true"], True, 1),
        (["=1+1"], "'=1+1", 0),
    ],
)
def test_a_value_matches_exactly_or_uniquely(known, value, place):
    assert Matcher(known).find(value) == place

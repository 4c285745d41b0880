import math

from fastbayes.network.inference.costs import in_bytes


def test_sizes_take_the_unit_that_suits_them():
    sizes = [0, 1000, 1024, 1.5 * 2**30, 2**50]
    assert list(map(in_bytes, sizes)) == ["0 bytes", "1,000 bytes", "1 KiB", "1.5 GiB", "1,024 TiB"]


def test_a_size_that_has_overflowed_can_still_be_reported():
    assert in_bytes(math.inf) == "inf TiB"

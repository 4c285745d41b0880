import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from fastbayes_kernels.compiling import kernel
from fastbayes_kernels.simd.bits import list_bits
from fastbayes_kernels.simd.memory import address_of
from fastbayes_kernels.simd.products import multiply, turn


@kernel
def call_multiply(left, across, along, right, width, out, adding):
    multiply(left, across, along, right, width, out, adding)


@kernel
def call_turn(source, lines, length, target):
    turn(address_of(source), source.shape[1], lines, length, address_of(target), target.shape[1])


@kernel
def call_list_bits(words, out):
    return list_bits(words, out)


@pytest.mark.parametrize("rows", [1, 4, 11])
@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("adding", [False, True])
def test_products_are_numpys(rows, order, adding):
    generator = np.random.default_rng(0)
    left = generator.normal(size=(rows, 5))
    right = generator.normal(size=(5, 16))
    out = generator.normal(size=(rows, 16))
    expected = left @ right + (out if adding else 0)
    across, along = (5, 1) if order == "C" else (1, rows)
    call_multiply(left.ravel(order), across, along, right.ravel(), 16, out.ravel(), adding)
    assert_allclose(out, expected, atol=1e-13)


@pytest.mark.parametrize(("lines", "length"), [(3, 5), (8, 16), (19, 10)])
def test_a_transpose_writes_nothing_beyond_its_block(lines, length):
    source = np.random.default_rng(0).normal(size=(20, 17))
    target = np.zeros((18, 21))
    expected = target.copy()
    expected[:length, :lines] = source[:lines, :length].T
    call_turn(source, lines, length, target)
    assert_array_equal(target, expected)


def test_the_members_of_a_set_are_listed_in_order():
    members = np.random.default_rng(0).random(192) < 0.3
    members[63] = True
    out = np.empty(192, np.int64)
    count = call_list_bits(np.packbits(members, bitorder="little").view(np.int64), out)
    assert_array_equal(out[:count], np.flatnonzero(members))

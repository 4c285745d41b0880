"""What the tests of several formats share."""

from numpy.testing import assert_array_equal

COLLIDER_BIF = """network n { }
variable A { type discrete [2] { 0, 1 }; }
variable B { type discrete [2] { 0, 1 }; }
variable C { type discrete [2] { 0, 1 }; }
probability (A) { table 0.7, 0.3; }
probability (B) { table 0.4, 0.6; }
probability (C | A, B) {
  (0, 0) 0.9, 0.1;
  (1, 0) 0.3, 0.7;
  (0, 1) 0.6, 0.4;
  (1, 1) 0.1, 0.9;
}
"""


def assert_same_network(original, loaded):
    """A file holds the states as text."""
    assert {name: list(map(str, states)) for name, states in original.states.items()} == loaded.states
    assert original.parents == loaded.parents
    for name, table in original.tables.items():
        assert_array_equal(loaded.tables[name], table)

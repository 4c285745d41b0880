"""How kernels see a belief network. Variables are numbered so that parents come before their children."""

from typing import NamedTuple

from ..arrays import Floats, Records, records

NODE = records(
    "states",
    "first_state",  # its place in any array that has an entry for each state of each variable
    "table",  # where its table starts
    "first_member",  # its parents and then itself are members[first_member:last_member]
    "last_member",
)
MEMBER = records("variable", "stride")  # the stride is within the family's table


class Packed(NamedTuple):
    nodes: Records
    members: Records
    tables: Floats  # all of them, flat; or their logarithms

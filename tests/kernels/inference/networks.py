"""Small random networks, both as plain tables and packed for the kernels."""

from typing import NamedTuple

import numpy as np

from fastbayes_kernels.inference.packed import MEMBER, NODE, Packed


class PlainNetwork(NamedTuple):
    sizes: list
    families: list  # each variable's parents, and then itself
    tables: list  # with an axis for each member of the family

    def packed(self):
        nodes = []
        members = []
        start = 0
        for variable, (family, table) in enumerate(zip(self.families, self.tables)):
            first_state = sum(self.sizes[:variable])
            nodes.append((self.sizes[variable], first_state, start, len(members), len(members) + len(family)))
            members += [(member, int(np.prod(table.shape[axis + 1 :]))) for axis, member in enumerate(family)]
            start += table.size
        flat = np.concatenate([table.ravel() for table in self.tables])
        return Packed(np.array(nodes, NODE), np.array(members, MEMBER), flat)

    def in_logs(self):
        packed = self.packed()
        with np.errstate(divide="ignore"):
            return packed._replace(tables=np.log(packed.tables))

    def joint(self):
        """With an axis for each variable."""
        operands = []
        for table, family in zip(self.tables, self.families):
            operands += [table, family]
        return np.einsum(*operands, list(range(len(self.sizes))))


def random_network(seed, sizes=(2, 3, 1, 2, 4, 2), zeros=0.15, most_parents=3):
    generator = np.random.default_rng(seed)
    families = []
    tables = []
    for variable in range(len(sizes)):
        parents = generator.permutation(variable)[: generator.integers(most_parents + 1)].tolist()
        families.append([*parents, variable])
        table = generator.random([sizes[member] for member in families[-1]]) + 0.05
        table[(generator.random(table.shape) < zeros) & (table < table.max(axis=-1, keepdims=True))] = 0
        tables.append(table / table.sum(axis=-1, keepdims=True))
    return PlainNetwork(list(sizes), families, tables)

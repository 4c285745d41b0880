"""What a neural tree has learned, as plain data."""

from typing import NamedTuple

from fastbayes_kernels.arrays import Floats

from ...features.schema import Schema
from ...tables.states import States
from .derivatives import Derivatives
from .feed_forward import LayerParameters
from .tree import Node


class FittedTree(NamedTuple):
    """The attributes are the schema's features, and are numbered in their order."""

    schema: Schema
    root: Node
    strengths: Floats  # (attributes,)
    derivatives: list[Derivatives]  # for each attribute
    networks: list[LayerParameters]
    steps: int

    def ranked_strengths(self) -> dict[str, float]:
        """By name, with the strongest first."""
        strengths = dict(zip(self.schema.features, self.strengths.tolist()))
        return {name: strengths[name] for name in sorted(strengths, key=strengths.__getitem__, reverse=True)}


def attribute_states(schema: Schema) -> dict[str, States]:
    return {name: feature.states for name, feature in schema.features.items() if feature.states is not None}

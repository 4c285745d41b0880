"""Lay out a network's parameters, and the rows that it reads, as the kernels take them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from fastbayes_kernels.arrays import Floats, aligned_zeros
from fastbayes_kernels.neural.gradients import TiledRows
from fastbayes_kernels.neural.layers import LAYER, ROWS, PackedLayers
from fastbayes_kernels.simd.vectors import LANES


def pack_layers(weights: Sequence[Floats], biases: Sequence[Floats], theta: float) -> PackedLayers:
    units = np.array([len(weights[0]), *map(len, biases)])
    layers = np.zeros(len(units), LAYER)
    layers["units"] = units
    layers["first_unit"] = units.cumsum() - units
    layers["pitch"] = -(-units // LANES) * LANES
    lengths = (units[:-1] + 1) * layers["pitch"][1:]
    layers["weights"][1:] = lengths.cumsum() - lengths

    network = PackedLayers(layers, aligned_zeros(1, lengths.sum())[0], 2 / theta)
    for block, layer_weights, layer_biases in zip(layer_blocks(network, network.parameters), weights, biases):
        block[:-1] = layer_weights
        block[-1] = layer_biases
    return network


def layer_blocks(network: PackedLayers, flat: Floats) -> list[Floats]:
    """Views of an array that is laid out like the parameters: for each layer, its weights above its biases."""
    blocks = []
    for (inputs, *_), (units, _, pitch, start) in pairwise(network.layers.tolist()):
        padded = flat[start : start + (inputs + 1) * pitch].reshape(-1, pitch)
        blocks.append(padded[:, :units])
    return blocks


def as_tiles(rows: Floats) -> Floats:
    """From (rows, columns) to (tiles, columns, ROWS), padded with zeros."""
    tiles = -(-len(rows) // ROWS)
    columns = rows.shape[1]
    padded = np.zeros((tiles * ROWS, columns))
    padded[: len(rows)] = rows
    return np.ascontiguousarray(padded.reshape(tiles, ROWS, columns).transpose(0, 2, 1))


def tile_rows(inputs: Floats, targets: Floats, weights: Floats | None, batch_rows: int | None = None) -> TiledRows:
    """Without `batch_rows`, all the rows are one batch."""
    if weights is None:
        weights = np.ones(len(inputs))
    input_tiles = as_tiles(inputs)
    target_tiles = as_tiles(np.column_stack([targets, weights]))
    batch_tiles = len(input_tiles) if batch_rows is None else batch_rows // ROWS
    return TiledRows(input_tiles, target_tiles, batch_tiles)

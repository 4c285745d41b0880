"""Seeded tables of numbers, text and gaps."""

import numpy as np
import pyarrow as pa


def mixed_table(rows=500, classes=3, seed=0, gaps=0.1):
    generator = np.random.default_rng(seed)
    y = generator.integers(classes, size=rows)

    def column(values):
        return pa.array(values, mask=generator.random(rows) < gaps)

    colours = np.array(["red", "green", "blue", "dark grey", "Grün"])
    return pa.table(
        {
            "size": column((generator.normal(size=rows) * (1 + y) + y).round(4)),
            "colour": column(colours[(generator.integers(3, size=rows) + y) % 5]),
            "visits": column(generator.poisson(2 + 3 * y)),
            "shop": column(np.where(generator.random(rows) < 0.3 + 0.4 * (y % 2), "north", "south")),
            "label": [f"c{label}" for label in y],
        }
    )

"""Write a table of made-up social-network accounts, 11% of them fake.

Fake accounts post less, gain friends more slowly and seldom have a real portrait. One cell in fifty is missing.
"""

import argparse

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq


def accounts(rows: int, seed: int) -> pa.Table:
    generator = np.random.default_rng(seed)
    fake = generator.random(rows) < 0.11

    def rate(edges: list[float], if_real: list[float], if_fake: list[float]) -> np.ndarray:
        """Choose a band between two edges with the class's probabilities, then a number in it."""
        band = np.where(fake, generator.choice(3, rows, p=if_fake), generator.choice(3, rows, p=if_real))
        return generator.uniform(np.take(edges, band), np.take(edges, band + 1))

    attributes = {
        "posts_per_day": rate([0, 0.05, 0.2, 3], [0.3, 0.5, 0.2], [0.8, 0.1, 0.1]),
        "friends_per_day": rate([0, 0.1, 0.8, 5], [0.1, 0.7, 0.2], [0.7, 0.2, 0.1]),
        "real_portrait": np.where(generator.random(rows) < np.where(fake, 0.1, 0.8), "yes", "no"),
    }
    with_gaps = {name: pa.array(values, mask=generator.random(rows) < 0.02) for name, values in attributes.items()}
    return pa.table({"id": np.arange(rows), **with_gaps, "account": np.where(fake, "fake", "real")})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output", help="a Parquet file")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    pq.write_table(accounts(arguments.rows, arguments.seed), arguments.output)

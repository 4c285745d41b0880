"""Tasks on which to compare trees. Each gives training rows and labels, then test rows and labels."""

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.model_selection import train_test_split

from tests.public_data import public


def parity(bits, seed):
    """500 rows, 18 irrelevant attributes, and a tenth of the training labels flipped."""
    generator = np.random.default_rng(seed)
    X = generator.integers(2, size=(2500, bits + 18))
    y = X[:, generator.permutation(bits + 18)[:bits]].sum(axis=1) % 2
    return X[:500], y[:500] ^ (generator.random(500) < 0.1), X[500:], y[500:]


def multiplexer(seed):
    X = np.random.default_rng(seed).permutation(np.arange(2048)[:, None] >> np.arange(11) & 1)
    y = X[np.arange(2048), 3 + X[:, :3] @ [1, 2, 4]]
    return X[:1000], y[:1000], X[1000:], y[1000:]


def _read(name, target):
    frame = pd.read_csv(public(f"tables/{name}"), na_values="?").drop(columns="id", errors="ignore")
    return frame.drop(columns=target), frame[target]


def _split(X, y, seed):
    X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.3, random_state=seed, stratify=y)
    return X_train, y_train, X_test, y_test


def monk(number, _):
    return *_read(f"monks-{number}-train.csv", "class"), *_read(f"monks-{number}-test.csv", "class")


TASKS = {
    "XOR": lambda seed: parity(2, seed),
    "3-parity": lambda seed: parity(3, seed),
    "4-parity": lambda seed: parity(4, seed),
    "11-multiplexer": multiplexer,
    **{f"MONK-{number}": lambda seed, number=number: monk(number, seed) for number in (1, 2, 3)},
    "iris": lambda seed: _split(*datasets.load_iris(return_X_y=True), seed),
    "wine": lambda seed: _split(*datasets.load_wine(return_X_y=True), seed),
    "breast cancer": lambda seed: _split(*datasets.load_breast_cancer(return_X_y=True), seed),
    "car": lambda seed: _split(*_read("car.csv", "class"), seed),
    "votes": lambda seed: _split(*_read("house-votes-84.csv", "Class"), seed),
    "adult": lambda _: (*_read("adult-train.csv.gz", "income"), *_read("adult-test.csv.gz", "income")),
}

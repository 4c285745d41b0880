"""A table with every kind of column, and a model with every kind of term."""

import functools

import numpy as np
import pandas as pd

import fastbayes as fb

INTERACTIONS = [("age", "home"), ("age", "opened"), ("age", "home", "shop")]


def loans(rows, classes=2, seed=0):
    generator = np.random.default_rng(seed)
    age = generator.integers(18, 80, rows).astype(float)
    home = generator.choice(["own", "rent", "with 'family', free"], rows)
    days = generator.integers(1000, size=rows)
    note = [" ".join(generator.choice(["late", "paid", "called", "moved"], 3)) for _ in range(rows)]
    risk = (45 - age) / 15 * np.where(home == "rent", 2, 0.5) + days / 1000 + [text.count("late") for text in note]
    risk += generator.logistic(size=rows)
    return pd.DataFrame(
        {
            "age": np.where(generator.random(rows) < 0.1, np.nan, age),
            "home": np.where(generator.random(rows) < 0.1, None, home),
            "shop": generator.choice([f"s{number}" for number in range(30)], rows),
            "opened": pd.Timestamp("2020-01-01") + pd.to_timedelta(days, "D"),
            "note": note,
            "weight": generator.integers(1, 4, rows),
            "grade": np.digitize(risk, np.quantile(risk, np.arange(2, classes + 1) / (classes + 1))),
        }
    )


@functools.cache
def fitted(classes):
    """On `loans(1500, classes)`. Tests share it, and must not change it."""
    model = fb.AdditiveClassifier(INTERACTIONS, kinds={"note": "text"}, unseen="ignore")
    return model.fit(loans(1500, classes), "grade", "weight")


def new_loans():
    """With unseen values, and gaps where training had none."""
    rows = loans(60, seed=1)
    rows.loc[::7, "home"] = "boat"
    rows.loc[::5, "shop"] = None
    rows.loc[::6, "opened"] = pd.NaT
    rows.loc[::8, "age"] = 500
    rows.loc[::9, "note"] = "late and unheard of"
    return rows

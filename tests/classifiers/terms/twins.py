"""Random sums of terms, rows for them, and their sums cell by cell."""

import itertools

import numpy as np
import pyarrow as pa

from fastbayes.classifiers.terms.parameters import Gaussians, Interaction, Lookup, SumOfTerms
from fastbayes.features.schema import Feature, Schema, Training
from fastbayes.tables.states import Bins, States

WORDS = ["cheap", "dear", "new", "old"]


def random_features(generator):
    """More than one panel of columns, with few states and with many."""
    features = {}
    for bins in (2, 14, 15, 49, 50, 130):
        cuts = np.sort(generator.choice(np.arange(-300, 300), bins - 1, replace=False)) / 100
        features[f"number{bins}"] = Feature("cuts", Bins(cuts), range=(-4.0, 4.0))
        names = [f"v{index}" for index in range(bins)]
        features[f"category{bins}"] = Feature("categorical", States(names, pa.string()))
    features["note"] = Feature("text", States(WORDS, pa.string()))
    return features


def random_terms(classes, interactions, generator, log_odds=False):
    def values(*shape):
        drawn = generator.normal(0, 0.3, (*shape, classes))
        if log_odds:
            drawn[..., 0] = 0
        return drawn

    def interaction(names):
        counts = [generator.choice([2, 12]) for _ in names]
        groups = [np.arange(len(features[name].states)) % count for name, count in zip(names, counts)]
        return Interaction(names, tuple(groups), values(*(2 + group.max() + 1 for group in groups)))

    features = random_features(generator)
    lookups = {}
    for place, (name, feature) in enumerate(features.items()):
        lookups[name] = Lookup(values(len(feature.states)), values() if place % 3 else None)
    coded = list(features)[:-1]
    candidates = [*itertools.combinations(coded, 2), *list(itertools.combinations(coded, 3))[::7]]
    chosen = [interaction(candidates[index]) for index in generator.permutation(len(candidates))[:interactions]]
    labels = States([f"c{label:02}" for label in range(classes)], pa.string())
    schema = Schema(list(features), "label", labels, features, training=Training(100, 0, {}))
    prior = generator.dirichlet(np.ones(classes))
    return SumOfTerms(schema, prior, lookups, Gaussians.none(classes), interactions=chosen, intercept=values())


def random_rows(model, length, generator):
    """With gaps, unseen values, and numbers that equal a cut."""
    rows = {}
    for name, feature in model.schema.features.items():
        if feature.kind == "text":
            cells = [" ".join(generator.choice([*WORDS, "other"], generator.integers(1, 5))) for _ in range(length)]
        elif feature.kind == "categorical":
            cells = generator.choice([*feature.states.values, "unseen"], length).tolist()
        else:
            cells = (generator.integers(-350, 350, length) / 100).tolist()
        gaps = generator.random(length) < 0.1
        rows[name] = pa.array(cells, mask=gaps)
    return rows


def twin_state(feature, cell):
    """The place of a cell's state, "missing" or "unseen"."""
    if cell is None:
        return "missing"
    if isinstance(feature.states, Bins):
        return sum(cell > cut for cut in feature.states.cuts)
    return feature.states.values.index(cell) if cell in feature.states.values else "unseen"


def twin_term(model, columns, row):
    """One term's value for each class."""
    features = model.schema.features
    zero = np.zeros(len(model.prior))
    if len(columns) > 1:
        (interaction,) = (found for found in model.interactions if found.names == columns)
        states = [twin_state(features[name], row[name]) for name in columns]
        special = {"missing": 0, "unseen": 1}
        cell = [special[state] if state in special else 2 + of[state] for state, of in zip(states, interaction.groups)]
        return interaction.values[tuple(cell)]
    (name,) = columns
    lookup = model.lookups[name]
    if features[name].kind == "text":
        words = features[name].states.values
        return sum((lookup.values[words.index(word)] for word in (row[name] or "").split() if word in words), zero)
    state = twin_state(features[name], row[name])
    if state == "missing":
        return zero if lookup.if_missing is None else lookup.if_missing
    return zero if state == "unseen" else lookup.values[state]


def twin_terms(model, rows):
    """As (rows, terms, classes)."""
    terms = [(name,) for name in model.schema.features] + [interaction.names for interaction in model.interactions]
    return np.array([[twin_term(model, columns, row) for columns in terms] for row in pa.table(rows).to_pylist()])


def twin_sums(model, rows):
    """As (rows, classes)."""
    return model.intercept + twin_terms(model, rows).sum(axis=1)

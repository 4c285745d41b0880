"""Naive Bayes and the MDL rule in plain NumPy, on raw values, sharing no code with the package."""

import numpy as np


def entropy(labels):
    shares = np.unique(labels, return_counts=True)[1] / len(labels)
    return -(shares * np.log2(shares)).sum()


def mdl_cuts(x, y):
    values = np.unique(x)
    if len(values) < 2:
        return []
    cuts = (values[1:] + values[:-1]) / 2
    after = [((x <= c).sum() * entropy(y[x <= c]) + (x > c).sum() * entropy(y[x > c])) / len(x) for c in cuts]
    cut = cuts[np.argmin(np.round(after, 12))]
    low, high = x <= cut, x > cut
    k, k1, k2 = (len(set(part)) for part in (y, y[low], y[high]))
    delta = np.log2(3**k - 2) - (k * entropy(y) - k1 * entropy(y[low]) - k2 * entropy(y[high]))
    if entropy(y) - min(after) <= (np.log2(len(x) - 1) + delta) / len(x):
        return []
    return [*mdl_cuts(x[low], y[low]), cut, *mdl_cuts(x[high], y[high])]


def probabilities(train, target, test, cuts=None, alpha=1.0, weights=None):
    """`train` and `test` are pandas DataFrames. Numeric columns are Gaussian, unless `cuts` names them."""
    y = train[target].to_numpy()
    weights = np.ones(len(y)) if weights is None else weights
    classes = sorted(set(y))
    joint = np.tile(np.log([weights[y == label].sum() for label in classes]), (len(test), 1))
    for name in train.columns.drop(target):
        known, given = train[name].notna().to_numpy(), test[name].notna().to_numpy()
        old, new = train[name].to_numpy(), test[name].to_numpy()
        numeric = train[name].dtype.kind in "fi"
        values = set(old[known])
        if name in (cuts or {}):
            old, new = np.searchsorted(cuts[name], old), np.searchsorted(cuts[name], new)
            numeric, values = False, range(len(cuts[name]) + 1)
        for place, label in enumerate(classes):
            own, weight = old[known & (y == label)], weights[known & (y == label)]
            if numeric:
                mean = np.average(own, weights=weight)
                variance = np.average((own - mean) ** 2, weights=weight)
                joint[given, place] -= ((new[given] - mean) ** 2 / variance + np.log(2 * np.pi * variance)) / 2
                continue
            for value in values:
                share = (weight[own == value].sum() + alpha) / (weight.sum() + alpha * len(values))
                joint[given & (new == value), place] += np.log(share)
    likelihoods = np.exp(joint - joint.max(axis=1, keepdims=True))
    return likelihoods / likelihoods.sum(axis=1, keepdims=True)

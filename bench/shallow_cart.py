"""The tree's peer: CART with at least 20 rows a leaf, and 2 to 32 leaves chosen by cross-validated log loss."""

import numpy as np
import pandas as pd
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.tree import DecisionTreeClassifier

SIZES = (2, 4, 8, 16, 32)


def with_indicators(X):
    return pd.get_dummies(X).to_numpy(np.float32)


def shallow_cart(X, y):
    folds = StratifiedKFold(5, shuffle=True, random_state=0).split(X, y)
    losses = np.sum([_losses(_cart(SIZES[-1]).fit(X[train], y[train]), X[test], y[test]) for train, test in folds], 0)
    return _cart(SIZES[losses.argmin()]).fit(X, y)


def _cart(leaves):
    return DecisionTreeClassifier(min_samples_leaf=20, max_leaf_nodes=leaves, random_state=0)


def _losses(tree, X, y):
    """For each size. Nodes are numbered as they grow, best first, so a smaller tree is the first of them."""
    paths = tree.decision_path(X).toarray() * np.arange(tree.tree_.node_count)
    shares = tree.tree_.value[:, 0]
    return [log_loss(y, shares[paths[:, : 2 * size - 1].max(axis=1)]) for size in SIZES]

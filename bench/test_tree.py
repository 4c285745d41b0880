"""The neural tree: its kernels against JAX, its prediction against scikit-learn, and its accuracy beside CART."""

import timeit
from functools import partial
from itertools import pairwise

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier

import fastbayes as fb
from fastbayes.classifiers.neural_tree.packing import layer_blocks, pack_layers, tile_rows
from fastbayes.classifiers.neural_tree.training import weight_penalties
from fastbayes_kernels.neural.gradients import loss_gradient, work_size
from tests.classifiers.neural_tree.concepts import TASKS

from .public_tables import FURTHER, MAIN, folds_of, load
from .racing import OURS, Job, Race, close, races, run
from .shallow_cart import shallow_cart, with_indicators

JAX, BY_HAND = "JAX, vmap of jacrev", "JAX, chain rule by hand"


def random_network(sizes, rows):
    generator = np.random.default_rng(0)
    layers = [
        (generator.normal(size=shape) / np.sqrt(shape[0]), generator.normal(size=shape[1])) for shape in pairwise(sizes)
    ]
    return layers, fb.FeedForward(*zip(*layers)), generator.normal(size=(rows, sizes[0]))


def outputs(layers, x):
    for weights, biases in layers:
        x = (1 + jnp.tanh((x @ weights + biases) / 0.8)) / 2
    return x


def automatic(layers, X):
    return jax.vmap(jax.jacrev(partial(outputs, layers)))(X)


def by_hand(layers, X):
    slopes = []
    for layer in layers:
        X = outputs([layer], X)
        slopes.append(X * (1 - X) * 2.5)
    jacobians = slopes[-1][:, :, None] * layers[-1][0].T
    for (weights, _), slope in zip(layers[-2::-1], slopes[-2::-1]):
        jacobians = (jacobians * slope[:, None]) @ weights.T
    return jacobians


def jitted(function, *arguments):
    compiled, placed = jax.jit(function), jax.device_put(arguments)
    return lambda: jax.block_until_ready(compiled(*placed))


def jacobians(sizes, rows):
    layers, network, X = random_network(sizes, rows)
    return Race(
        {OURS: partial(network.jacobian, X), JAX: jitted(automatic, layers, X), BY_HAND: jitted(by_hand, layers, X)},
        close(),
    )


def training_step(sizes, rows):
    layers, network, X = random_network(sizes, rows)
    targets = np.random.default_rng(1).random((rows, sizes[-1]))
    packed = pack_layers(network.weights, network.biases, network.theta)

    def loss(differentiate, layers, X):
        x, derivatives = (X - X.mean(axis=0))[:, None], differentiate(layers, X)
        centred = derivatives - derivatives.mean(axis=0)
        residuals = centred - x * (centred * x).sum(axis=0) / (x * x).sum(axis=0)
        penalties = (residuals**2).sum() + sum(abs(weights).sum() for weights, _ in layers)
        return ((outputs(layers, X) - targets) ** 2).sum() / 2 + 0.005 * penalties

    tiled = tile_rows(X, targets, None)
    penalties = weight_penalties(packed, 0.005, np.ones(sizes[0]))
    gradient = np.empty(len(penalties))
    work = np.zeros(work_size(packed, tiled.batch_tiles, sizes[-1]))
    contenders = {
        name: jitted(jax.grad(partial(loss, way)), layers, X)
        for name, way in {JAX: automatic, BY_HAND: by_hand}.items()
    }
    contenders[OURS] = partial(loss_gradient, packed, tiled, 0, sizes[-1], penalties, 0.005, work, gradient)
    return Race(contenders, lambda _, theirs: close()(layer_blocks(packed, gradient)[0][:-1], theirs[0][0]))


def prediction(depth):
    """The peer's tree is fitted to our predictions, with as many leaves. Both read float32, to which it converts."""
    X = np.random.default_rng(0).normal(size=(1_000_000, 16)).astype(np.float32)
    y = (X[:, :8] @ np.linspace(1, 0.3, 8) > 0).astype(int)
    ours = fb.NeuralTreeClassifier(max_depth=depth, prune=False).fit(X[:20_000], y[:20_000])
    peer = DecisionTreeClassifier(max_leaf_nodes=len(ours.rules())).fit(X[:100_000], ours.predict(X[:100_000]))

    def check(ours, theirs):
        assert np.mean(ours == theirs) > 0.9

    return Race({OURS: partial(ours.predict, X), "scikit-learn": partial(peer.predict, X)}, check)


@races(
    [
        *(
            Job(
                f"Jacobians, {'-'.join(map(str, sizes))}, {rows:,} rows",
                {JAX: target, BY_HAND: 2},
                partial(jacobians, sizes, rows),
            )
            for sizes, rows, target in [
                ((32, 64, 1), 200_000, 8),
                ((32, 64, 64, 64, 1), 50_000, 2),
                ((128, 256, 1), 20_000, 2),
                ((32, 64, 10), 50_000, 2),
            ]
        ),
        *(
            Job(
                f"training step, {'-'.join(map(str, sizes))}, {rows:,} rows",
                {JAX: 3, BY_HAND: 2},
                partial(training_step, sizes, rows),
            )
            for sizes, rows in [((21, 16, 1), 500), ((100, 16, 4), 512), ((32, 64, 1), 2048)]
        ),
        *(
            Job(f"tree prediction, 1M x 16, depth {depth}", {"scikit-learn": 2}, partial(prediction, depth))
            for depth in (4, 10)
        ),
    ]
)
def test_tree(benchmark, job, contender):
    run(benchmark, job, contender)


def cart(X, y, X_test, y_test):
    """Pruned by five-fold cross-validation of its cost-complexity."""
    coded = pd.get_dummies(
        pd.concat([pd.DataFrame(X), pd.DataFrame(X_test)]),
        columns=list(X) if "a1" in list(getattr(X, "columns", [])) else None,
    )
    train, test = coded[: len(X)].to_numpy(float), coded[len(X) :].to_numpy(float)
    grid = {"ccp_alpha": [0, *np.geomspace(1e-4, 0.1, 10)]}
    tree = GridSearchCV(DecisionTreeClassifier(random_state=0), grid).fit(train, y).best_estimator_
    return 100 * tree.score(test, y_test), tree.get_n_leaves()


@pytest.mark.parametrize("task", TASKS)
def test_accuracy(note, task):
    found = []
    for seed in range(3 if task == "adult" else 20):
        X, y, *test = TASKS[task](seed)
        model = fb.NeuralTreeClassifier(seed=seed).fit(X, y)
        found.append((100 * model.score(*test), len(model.rules()), *cart(X, y, *test)))
    note("tree accuracy | {} | {:.1f} | {:.0f} | {:.1f} | {:.0f} |".format(task, *np.mean(found, axis=0)))


def test_fitting_adult(note):
    X, y, *_ = TASKS["adult"](0)
    seconds = min(timeit.repeat(partial(fb.NeuralTreeClassifier().fit, X, y), number=1, repeat=4))
    note(f"A tree on adult trains in {seconds:.2f} s; the target is 3 s.")


def beside_shallow_cart(X, y):
    """Our AUC and leaves, and then CART's, as means over the folds."""
    coded = with_indicators(X)
    found = []
    for train, test in folds_of(y):
        ours = fb.NeuralTreeClassifier(unseen="ignore").fit(X.iloc[train], y[train])
        peer = shallow_cart(coded[train], y[train])
        our_auc = roc_auc_score(y[test], ours.predict_proba(X.iloc[test])[:, 1])
        peer_auc = roc_auc_score(y[test], peer.predict_proba(coded[test])[:, 1])
        found.append((our_auc, len(ours.rules()), peer_auc, peer.get_n_leaves()))
    return np.mean(found, axis=0)


@pytest.mark.parametrize(
    ("title", "tables"), [("tree ranking", MAIN), ("further tree ranking", FURTHER)], ids=["main", "further"]
)
def test_ranking(note, title, tables):
    found = {}
    for table in tables:
        X, y = load(table)
        if y.max() == 1:
            found[table.name] = beside_shallow_cart(X, y)
    for name, figures in (found | {"Mean": np.mean(list(found.values()), axis=0)}).items():
        note("{} | {} | {:.3f} | {:.0f} | {:.3f} | {:.0f} |".format(title, name, *figures))

    our_aucs, our_leaves, peer_aucs, peer_leaves = np.transpose(list(found.values()))
    assert our_aucs.mean() >= peer_aucs.mean()
    assert (our_aucs > peer_aucs - 0.03).all()
    assert (our_leaves <= 3 * peer_leaves).all()

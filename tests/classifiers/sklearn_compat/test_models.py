import pickle

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from scipy import sparse
from sklearn import naive_bayes
from sklearn.feature_extraction.text import CountVectorizer

import fastbayes as fb
from tests.public_data import public

NAMES = ["GaussianNB", "CategoricalNB", "MultinomialNB", "BernoulliNB", "ComplementNB"]


def random_case(name, seed):
    generator = np.random.default_rng(seed)
    rows, columns, classes = (int(generator.choice(own)) for own in ([40, 333], [1, 5, 37], [1, 2, 9, 30]))
    y = generator.permutation(np.arange(rows) % classes)
    X = (
        generator.normal(size=(rows, columns)) + y[:, None] / 9
        if name == "GaussianNB"
        else generator.poisson(0.7, (rows, columns))
    )
    prior = generator.dirichlet([3] * classes) if seed % 3 == 0 and name != "ComplementNB" else None
    options = {"alpha": generator.uniform(0.1, 2), "fit_prior": seed % 3 == 1, "class_prior": prior}
    options = {
        "GaussianNB": {"priors": prior, "var_smoothing": 0.01},
        "CategoricalNB": options | {"min_categories": 4},
        "MultinomialNB": options | {"alpha": generator.uniform(0.1, 2, columns)},
        "BernoulliNB": options | {"binarize": seed % 2},
        "ComplementNB": options | {"norm": bool(seed % 2 and columns > 1)},
    }[name]
    return X, 3 * y - 2, generator.uniform(0.2, 3, rows) if seed % 2 and name != "GaussianNB" else None, options


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("name", NAMES)
def test_everything_agrees_with_scikit_learn(name, seed, tmp_path):
    X, y, weights, options = random_case(name, seed)
    X = sparse.csr_array(X) if name in NAMES[2:] and seed % 4 < 2 else X
    peer, model = (getattr(home, name)(**options).fit(X, y, weights) for home in (naive_bayes, fb))
    assert model.get_params().keys() == peer.get_params().keys()
    for attribute in (own for own in vars(peer) if own.endswith("_")):
        ours, theirs = getattr(model, attribute), getattr(peer, attribute)
        np.testing.assert_allclose(
            *(np.hstack(own) if isinstance(own, list) else own for own in (ours, theirs)), atol=1e-12
        )
    halves = [
        (X[rows], y[rows], None if weights is None else weights[rows]) for rows in (slice(0, 17), slice(17, None))
    ]
    model.save(tmp_path / "m.fbm")
    others = [
        fb.load(tmp_path / "m.fbm"),
        pickle.loads(pickle.dumps(model)),
        fb.from_sklearn(peer),
        getattr(fb, name)(**options),
    ]
    for part, labels, own in halves:
        others[-1].partial_fit(part, labels, np.unique(y), own)
    for own in (model, *others):
        np.testing.assert_allclose(own.predict_proba(X), peer.predict_proba(X), atol=1e-9)
        np.testing.assert_allclose(
            own.predict_joint_log_proba(X), peer.predict_joint_log_proba(X), rtol=1e-9, atol=1e-9
        )


def test_spam_through_a_vectoriser_and_from_the_command_line(command):
    path = public("tables/sms-spam.tsv.gz")
    frame = pd.read_csv(path, sep="\t", quoting=3)
    target, text = frame
    X = CountVectorizer().fit_transform(frame[text])
    for name in NAMES[2:]:
        ours, theirs = (getattr(home, name)().fit(X, frame[target]).predict_proba(X) for home in (fb, naive_bayes))
        np.testing.assert_allclose(ours, theirs, atol=1e-9)
    report = command(f"fit {path} -t {target} --kind {text}=text --holdout 0.2 --json").stdout
    assert pd.io.json.ujson_loads(report)["holdout"]["accuracy"] >= 0.98


def test_long_documents_do_not_underflow():
    assert fb.MultinomialNB().fit([[3, 1], [1, 3]], [0, 1]).predict_proba([[1001, 1000]])[0] == pytest.approx(
        [2 / 3, 1 / 3]
    )


def test_single_precision_batches_and_weights_follow_the_formulas():
    X, y = np.array([[0.0], [2], [4], [6]]), np.array([0, 0, 1, 1])
    model = fb.GaussianNB().fit(np.tile(X + 1000, (250_000, 2)).astype("f4"), np.tile(y, 250_000))
    assert model.predict_proba([[1002.5, 1003]])[0, 0] == pytest.approx(0.880797, abs=1e-6)
    weighted, repeated = fb.GaussianNB(var_smoothing=0.5).fit(X, y, [3, 1, 1, 1]), fb.GaussianNB(var_smoothing=0.5)
    for row in (0, 0, 0, 1, 2, 3):
        repeated.partial_fit(X[[row]], y[[row]])
    np.testing.assert_allclose(weighted.var_, repeated.var_)


def test_a_converted_model_scores_files_and_learns_on(tmp_path):
    frame, y = pd.DataFrame({"a": [3, 1, 0], "b": [1, 3, 5]}), ["x", "y", "y"]
    model = fb.from_sklearn(peer := naive_bayes.MultinomialNB().fit(frame, y))
    fb.score_file(model, frame[["b", "a"]], tmp_path / "out.parquet", keep=["a"])
    assert pq.read_table(tmp_path / "out.parquet")["p_y"].to_numpy() == pytest.approx(peer.predict_proba(frame)[:, 1])
    np.testing.assert_allclose(
        model.partial_fit(frame, y).predict_proba(frame), peer.partial_fit(frame, y).predict_proba(frame)
    )


@pytest.mark.parametrize("convert", [np.array, sparse.csr_array])
def test_bad_counts_are_named_and_leave_the_model_alone(convert):
    model = fb.MultinomialNB().fit(convert([[1, 2.0]]), [0])
    for value, message in [(-1, "Negative values"), (np.nan, "no NaN")]:
        with pytest.raises(fb.InputError, match=f"{message}.*'x1', row 2"):
            model.partial_fit(convert([[1, 2], [0, value]]), [0, 0])
    assert model.feature_count_.tolist() == [[1, 2]]
    with pytest.raises(fb.InputError, match="cannot use class_prior"):
        fb.ComplementNB(class_prior=[0.9, 0.1]).fit(convert([[1], [2]]), [0, 1])


def test_a_damaged_sparse_matrix_reaches_no_memory():
    model, matrix = fb.MultinomialNB().fit([[1, 2]], [0]), sparse.csr_array([[1, 2]])
    matrix.indices[1] = 10**9
    for call in (lambda: model.predict(matrix), lambda: model.fit(matrix, [0])):
        with pytest.raises(fb.InputError, match="damaged"):
            call()


@pytest.mark.parametrize("container", [np.asarray, lambda X: pd.DataFrame(X, columns=["a", "b"])])
@pytest.mark.parametrize("row", [0, 99])
def test_a_fraction_is_cut_off_in_any_row(row, container):
    generator = np.random.default_rng(0)
    X = generator.integers(3, size=(100, 2)).astype(float)
    y = generator.integers(2, size=100)
    X[row] = 1.5, -0.5
    expected = naive_bayes.CategoricalNB().fit(X, y).predict_proba(X)
    assert fb.CategoricalNB().fit(container(X), y).predict_proba(container(X)) == pytest.approx(expected)


def test_a_negative_code_is_refused_after_an_unseen_one():
    with pytest.raises(fb.InputError, match=r"Negative values.*row 2"):
        fb.CategoricalNB().fit([[0], [1]], [0, 1]).predict([[7], [-1]])


def test_entries_for_one_cell_of_a_sparse_matrix_are_summed_before_the_threshold():
    twice = sparse.csr_array(([1.0, 1.0, 1.0, 0.3, 0.3], [0, 0, 1, 1, 1], [0, 2, 3, 5]), shape=(3, 2))
    dense = [[2, 0], [0, 1], [0, 0.6]]
    expected = naive_bayes.BernoulliNB(binarize=0.5).fit(dense, [0, 1, 1])
    model = fb.BernoulliNB(binarize=0.5).fit(twice, [0, 1, 1])
    assert model.feature_count_.tolist() == expected.feature_count_.tolist()
    assert model.predict_proba(twice) == pytest.approx(expected.predict_proba(dense))
    assert twice.nnz == 5


def test_attributes_keep_a_place_for_a_row_number():
    frame = pd.DataFrame({"id": np.arange(40), "a": np.arange(40) % 4})
    y = frame["a"] > 1
    assert np.isnan(fb.GaussianNB().fit(frame, y.tolist()).theta_).tolist() == [[True, False]] * 2
    assert np.isnan(fb.MultinomialNB().fit(frame, y.tolist()).feature_count_).tolist() == [[True, False]] * 2
    assert fb.CategoricalNB().fit(frame, y.tolist()).n_categories_.tolist() == [0, 4]
    assert fb.from_sklearn(naive_bayes.CategoricalNB().fit(frame, y)).left_out_ == {}

import json
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fastbayes as fb
from tests.classifiers.neural_tree.concepts import TASKS
from tests.worked import WEATHER

PAPER = {
    ("Outlook = overcast", "yes"),
    ("Outlook = sunny", "Humidity = high", "no"),
    ("Outlook = sunny", "Humidity = normal", "yes"),
    ("Outlook = rain", "Windy = true", "no"),
    ("Outlook = rain", "Windy = false", "yes"),
}


def rules_of(model, restore=str):
    return {tuple(map(restore, [*rule.conditions, rule.prediction])) for rule in model.rules()}


def test_the_original_method_gives_the_papers_tree_and_calms_temperature():
    models = [fb.NeuralTreeClassifier("original", seed).fit(WEATHER, "Play") for seed in range(100)]
    assert sum(rules_of(model) == PAPER for model in models) >= 95
    without, constrained = np.mean([model.derivatives_["Temperature"].fluctuation for model in models], axis=0)
    assert constrained < without / 2
    assert next(iter(models[0].strengths_)) == "Outlook"


def test_codes_may_be_given():
    codes = {name: list(dict.fromkeys(values)) for name, values in WEATHER.items()} | {"Play": {"no": 0.2, "yes": 0.8}}
    assert rules_of(fb.NeuralTreeClassifier("original", codes=codes).fit(pd.DataFrame(WEATHER)[::-1], "Play")) == PAPER


def with_random_prefixes(cells, generator):
    """They change the values' sorted order."""
    return cells.map({value: f"{generator.integers(10)}{value}" for value in cells})


def without_digits(text):
    return re.sub(r"\d", "", text)


def test_the_defaults_give_the_papers_tree_under_any_order_and_names():
    successes = 0
    for seed in range(100):
        frame = pd.DataFrame(WEATHER).sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
        frame = frame.apply(with_random_prefixes, generator=np.random.default_rng(seed))
        model = fb.NeuralTreeClassifier(seed=seed).fit(frame, "Play")
        successes += rules_of(model, without_digits) == PAPER
    assert successes >= 99


@pytest.mark.parametrize(
    ("task", "least", "leaves"),
    [
        ("XOR", 0.99, 6),
        ("3-parity", 0.98, 12),
        ("4-parity", 0.95, 24),
        ("11-multiplexer", 0.99, 24),
        ("MONK-1", 0.97, 28),
        ("MONK-2", 0.85, 40),
        ("MONK-3", 0.99, 7),
        ("iris", 0.9, 6),
    ],
)
def test_concepts(task, least, leaves):
    X, y, *test = TASKS[task](0)
    model = fb.NeuralTreeClassifier().fit(X, y)
    assert model.score(*test) >= least
    assert len(model.rules()) <= leaves


@pytest.fixture(scope="module")
def mixed():
    generator = np.random.default_rng(0)
    frame = pd.DataFrame(
        {"a": generator.normal(size=3000), "b": generator.normal(size=3000), "c": generator.choice(list("pqrs"), 3000)}
    )
    labels = np.where(frame["c"] == "p", "first", np.where((frame["a"] > 0) ^ (frame["b"] > 0), "second", "third"))
    frame = frame.mask(generator.random(frame.shape) < 0.02)
    return frame, labels, fb.NeuralTreeClassifier().fit(frame, labels)


def as_pandas_query(condition):
    name = re.search(r"\b[abc]\b", condition)[0]
    if " is " in condition:
        return f"{name}.notna()" if "not" in condition else f"{name}.isna()"
    for ours, theirs in {"missing": f"{name}.isna()", " = ": " == ", "{": "[", "}": "]"}.items():
        condition = condition.replace(ours, theirs)
    return re.sub(r"\b[pqrs]\b", r"'\g<0>'", condition)


def test_predictions_are_those_of_the_rules(mixed):
    frame, labels, model = mixed
    predictions = model.predict(frame)
    assert np.mean(predictions == labels) > 0.95

    rules_met = np.zeros(len(frame))
    for rule in model.rules():
        rows = frame.query(" and ".join(map(as_pandas_query, rule.conditions))).index
        rules_met[rows] += 1
        assert len(rows) == rule.support
        assert (predictions[rows] == rule.prediction).all()
    assert (rules_met == 1).all()

    table = model.rules_table().to_pandas()
    assert table["support"].sum() == len(frame)
    assert table["support"] @ table["confidence"] == pytest.approx((predictions == labels).sum())


def test_unseen_values_act_as_gaps_and_files_keep_everything(mixed, tmp_path):
    frame, _, model = mixed
    with pytest.warns(fb.FastBayesWarning, match="'new'"):
        assert np.array_equal(model.predict_proba(frame.assign(c="new")), model.predict_proba(frame.assign(c=None)))
    model.save(tmp_path / "tree.fbm")
    for copy in (fb.load(tmp_path / "tree.fbm"), pickle.loads(pickle.dumps(model))):
        assert (copy.rules(), copy.strengths_) == (model.rules(), model.strengths_)
        np.testing.assert_allclose(np.exp(copy.predict_log_proba(frame)), model.predict_proba(frame))
    assert fb.score_file(model, frame, tmp_path / "scores.parquet").missing == frame.isna().sum().to_dict()


def test_one_class_or_no_signal_is_one_rule():
    for labels in ("aaaa", "aaab"):
        model = fb.NeuralTreeClassifier().fit({"x": [1, 1, 1, 1]}, list(labels))
        (rule,) = model.rules()
        assert str(rule).startswith("always a")
        assert model.predict({"x": [1]}).tolist() == ["a"]


def test_what_the_model_hands_out_is_a_copy(mixed):
    _, _, model = mixed
    model.derivatives_["a"].spread[:] = np.nan
    model.networks_.clear()
    assert np.isfinite(model.derivatives_["a"].spread).all()
    assert len(model.networks_) == 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "paper"}, "The method must be one of"),
        ({"hidden": []}, "at least one layer"),
        ({"hidden": [4, 0]}, "Each of hidden"),
        ({"accuracy": 1.1}, "accuracy must be"),
        ({"max_leaves": 0}, "max_leaves must be"),
        ({"codes": {"Play": ["no", "yes"]}}, "belong to the method 'original'"),
        ({"method": "original", "codes": {"Play": ["no", "ys"]}}, "'ys', which no row has"),
        ({"method": "original", "codes": {"Play": {"no": 0, "yes": 2}}}, "'yes' of 'Play' needs a code"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(fb.InputError, match=message):
        fb.NeuralTreeClassifier(**arguments).fit(WEATHER, "Play")


def test_threads_do_not_change_the_tree(monkeypatch):
    X, y, _, _ = TASKS["wine"](0)
    strengths = []
    for threads in "13":
        monkeypatch.setenv("FASTBAYES_THREADS", threads)
        strengths.append(fb.NeuralTreeClassifier(hidden=(8, 4), max_steps=200).fit(X, y).strengths_)
    assert strengths[0] == strengths[1]


def test_commands(command):
    pd.DataFrame(WEATHER).to_csv("weather.csv", index=False)
    command("fit weather.csv -t Play --model tree --method original -o tree.fbm")
    assert "Outlook = sunny and Humidity = high" in command("show tree.fbm").stdout
    assert json.loads(command("evaluate tree.fbm weather.csv --json").stdout)["accuracy"] == 1
    for picture in ("tree", "strengths", "derivatives"):
        command(f"show tree.fbm --plot {picture}.svg --picture {picture}")
        assert "Humidity" in Path(f"{picture}.svg").read_text()

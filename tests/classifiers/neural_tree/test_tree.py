import json
import pickle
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


def test_the_defaults_give_the_papers_tree_under_any_order_and_names():
    found = 0
    for seed in range(100):
        generator = np.random.default_rng(seed)
        frame = pd.DataFrame(WEATHER).sample(frac=1, random_state=seed).sample(frac=1, axis=1, random_state=seed)
        frame = frame.apply(lambda cells: cells.map({value: f"{generator.integers(10)}{value}" for value in cells}))  # noqa: B023
        model = fb.NeuralTreeClassifier(seed=seed).fit(frame, "Play")
        found += rules_of(model, lambda text: "".join(c for c in text if not c.isdigit())) == PAPER
    assert found >= 99


@pytest.mark.parametrize(
    ("task", "least", "leaves"),
    [("XOR", 0.99, 6), ("3-parity", 0.98, 12), ("11-multiplexer", 0.99, 24), ("MONK-1", 0.97, 28), ("iris", 0.9, 6)],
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


def test_predictions_are_those_of_the_rules(mixed):
    frame, labels, model = mixed
    predictions, covered = model.predict(frame), np.zeros(len(frame))
    assert np.mean(predictions == labels) > 0.95
    complete = frame.dropna()
    for rule in model.rules():
        query = (
            " and ".join(rule.conditions)
            .replace(" or missing", "")
            .replace(" = ", " == ")
            .replace("{", "[")
            .replace("}", "]")
        )
        met = complete.query("".join(repr(c) if c in "pqrs" else c for c in query)).index
        covered[met] += 1
        assert (predictions[met] == rule.prediction).all()
    assert (covered[complete.index] == 1).all()
    table = model.rules_table().to_pandas()
    assert (table["support"].sum(), table["support"] @ table["confidence"]) == pytest.approx(
        (3000, (predictions == labels).sum())
    )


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
        assert (str(model.rules()[0])[:8], model.predict({"x": [1]})[0]) == ("always a", "a")


def test_threads_do_not_change_the_tree(monkeypatch):
    X, y, _, _ = TASKS["wine"](0)
    found = []
    for threads in "13":
        monkeypatch.setenv("FASTBAYES_THREADS", threads)
        found.append(fb.NeuralTreeClassifier(hidden=(8, 4), max_steps=200).fit(X, y).strengths_)
    assert found[0] == found[1]


def test_commands(command):
    pd.DataFrame(WEATHER).to_csv("weather.csv", index=False)
    command("fit weather.csv -t Play --model tree --method original -o tree.fbm")
    assert "Outlook = sunny and Humidity = high" in command("show tree.fbm").stdout
    assert json.loads(command("evaluate tree.fbm weather.csv --json").stdout)["accuracy"] == 1
    for picture in ("tree", "strengths", "derivatives"):
        command(f"show tree.fbm --plot {picture}.svg --picture {picture}")
        assert "Humidity" in Path(f"{picture}.svg").read_text()

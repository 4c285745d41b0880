"""The wording of rules."""

import pytest

import fastbayes as fb
from fastbayes.classifiers.neural_tree.rules import Rule


def conditions_by_class(values, labels):
    model = fb.NeuralTreeClassifier(unseen="ignore").fit({"x": values * 50}, labels * 50)
    return {rule.prediction: rule.conditions for rule in model.rules()}, model


@pytest.mark.parametrize("value", ["a, b", "a or b", "a}", "a and y = 1"])
def test_a_value_that_could_be_misread_is_quoted(value):
    conditions, _ = conditions_by_class([value, "c", "a", "b"], [1, 1, 0, 0])
    assert conditions == {0: ["x in {a, b}"], 1: [f"x in {{'{value}', c}}"]}


@pytest.mark.parametrize(
    ("class_of_gaps", "negation"), [(0, "(x not in {a, b} or missing)"), (1, "x not in {a, b, (unseen)}")]
)
def test_a_negation_says_whether_it_takes_unseen_values(class_of_gaps, negation):
    conditions, model = conditions_by_class([*"abcdef", None], [1, 1, 0, 0, 0, 0, class_of_gaps])
    assert conditions[0] == [negation]
    assert model.predict({"x": ["z"]}).tolist() == [class_of_gaps]


@pytest.mark.parametrize(("confidence", "text"), [(4819 / 4820, "99%"), (1.0, "100%"), (0.666, "67%")])
def test_only_a_rule_without_exceptions_is_certain(confidence, text):
    assert str(Rule([], "yes", 4820, confidence)).endswith(f"confidence {text})")

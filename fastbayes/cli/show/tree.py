"""Describe a neural tree."""

from collections.abc import Sequence

from ...classifiers.neural_tree.model import NeuralTreeClassifier
from ...classifiers.neural_tree.rules import write_confidence
from ..output import counted, model_title, print_json, print_table, say
from .parts import chosen_columns, print_left_out


def describe_tree(model: NeuralTreeClassifier, columns: Sequence[str], as_json: bool) -> None:
    rules = model.rules()
    strengths = model.strengths_
    if columns:
        strengths = {name: strengths[name] for name in chosen_columns(columns, strengths)}
    if as_json:
        fields = {
            "model": "tree",
            "target": model.target_,
            "rules": [rule._asdict() for rule in rules],
            "strengths": strengths,
            "left_out": model.left_out_,
        }
        print_json(fields)
        return

    title = model_title("Neural tree", model.target_)
    say(f"{title}: {counted(len(rules), 'rule')} from {counted(model.training_.rows, 'row')}")
    say()
    rows = []
    for rule in rules:
        condition = " and ".join(rule.conditions) or "always"
        rows.append([condition, rule.prediction, f"{rule.support:,.0f}", write_confidence(rule.confidence, 1)])
    print_table(["if", "then", "support", "confidence"], rows, text_columns=2)
    say()
    print_table(["attribute", "strength"], [[name, f"{strength:.4f}"] for name, strength in strengths.items()])
    say("The strengths are the networks'. A rule may use a weak attribute, where the data support it.")
    print_left_out(model.left_out_)

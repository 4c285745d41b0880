"""Describe a neural tree."""

from ...classifiers.neural_tree.model import NeuralTreeClassifier
from ...tables.matching import by_name
from ..output import counted, print_json, print_table, say


def describe(model: NeuralTreeClassifier, columns: tuple[str, ...], as_json: bool) -> None:
    rules, strengths = model.rules(), model.strengths_
    strengths = {
        name: strengths[name] for name in by_name(dict.fromkeys(columns), list(strengths), "--column") or strengths
    }
    if as_json:
        listed = [rule._asdict() for rule in rules]
        print_json(
            {
                "model": "tree",
                "target": model.target_,
                "rules": listed,
                "strengths": strengths,
                "left_out": model.left_out_,
            }
        )
        return
    say(
        f"Neural tree{f' for {model.target_}' if model.target_ else ''}: {counted(len(rules), 'rule')} from "
        f"{counted(model.training_.rows, 'row')}"
    )
    say()
    rows = (
        [" and ".join(own.conditions) or "always", own.prediction, f"{own.support:,.0f}", f"{own.confidence:.1%}"]
        for own in rules
    )
    print_table(["if", "then", "support", "confidence"], rows, text_columns=2)
    say()
    print_table(["attribute", "strength"], ([name, f"{strength:.4f}"] for name, strength in strengths.items()))

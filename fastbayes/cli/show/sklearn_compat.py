"""Describe one of scikit-learn's naive Bayes classes."""

from typing import Any

from ..output import counted, print_json, print_table, say


def describe(model: Any, columns: tuple[str, ...], as_json: bool) -> None:
    if as_json:
        fitted = {name.rstrip("_"): value for name, value in vars(model).items() if name.endswith("_")}
        fitted["class_count"] = model.class_count_
        print_json(
            {"model": type(model).__name__, "parameters": model.get_params(), "classes": model.classes_} | fitted
        )
        return
    say(f"{model!r}, on {counted(model.n_features_in_, 'column')}. --json has its estimates.")
    say()
    rows = zip(model.classes_, model.class_count_, model.class_prior_)
    print_table(["class", "rows", "prior"], ([name, f"{n:,.10g}", f"{p:.4f}"] for name, n, p in rows))

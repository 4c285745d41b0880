"""Describe a regression."""

from ...regression.model import LinearRegression
from ...tables.matching import by_name
from ..output import print_json, print_table, say


def describe(model: LinearRegression, columns: tuple[str, ...], as_json: bool) -> None:
    summary, chosen = model.summary(), by_name(dict.fromkeys(columns), model._schema().inputs, "--column")
    if as_json:
        print_json(
            {"model": "regression", "target": model.target_, "loss": model.loss, "quantile": model.quantile}
            | vars(summary)
        )
        return
    loss = f"quantile {model.quantile:g}" if model.quantile else "squared error"
    say(f"Linear regression{f' for {model.target_}' if model.target_ else ''}, by {loss}")
    say()
    header, *rows = summary.cells()
    print_table(
        header, (row for row in rows if not chosen or any(f"{row[0]}=".startswith(f"{name}=") for name in chosen))
    )
    say()
    for line in summary.notes():
        say(line)

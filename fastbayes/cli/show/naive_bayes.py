"""Describe a naive Bayes model."""

from typing import Any

from ...classifiers.naive_bayes.attributes import Attribute
from ...classifiers.naive_bayes.model import NaiveBayes
from ...tables.matching import by_name
from ...tables.states import write_number
from ..output import counted, print_json, print_table, say, some


def describe(model: NaiveBayes, columns: tuple[str, ...], as_json: bool) -> None:
    attributes, training = model.attributes_, model.training_
    chosen = by_name(dict.fromkeys(columns), list(attributes), "--column")
    if as_json:
        described = {
            name: {key: value for key, value in attributes[name]._asdict().items() if value is not None}
            for name in chosen or attributes
        }
        classes = {"classes": model.classes_, "class_counts": model.class_count_, "priors": model.class_prior_}
        columns_report = {"attributes": described, "left_out": model.left_out_, "temperature": model.temperature_}
        print_json({"model": "naive-bayes", "target": model.target_} | training._asdict() | classes | columns_report)
        return
    say(f"Naive Bayes{f' for {model.target_}' if model.target_ else ''}, fitted on {counted(training.rows, 'row')}")
    if model.temperature_ != 1:
        say(f"Calibrated, with a temperature of {model.temperature_:.3g}")
    say()
    classes_rows = zip(model.classes_, model.class_count_, model.class_prior_)
    print_table(["class", "rows", "prior"], ([name, f"{n:,.10g}", f"{p:.4f}"] for name, n, p in classes_rows))
    if not chosen:
        say()
        rows = [
            [name, own.kind, _summary(own), f"{training.missing.get(name, 0):,}"] for name, own in attributes.items()
        ]
        rows += [[name, "left out", reason, ""] for name, reason in model.left_out_.items()]
        print_table(["column", "kind", "", "missing"], rows, text_columns=3)
    for name in chosen:
        say()
        print_table([name, *model.classes_], _estimates(attributes[name]))


def _summary(attribute: Attribute) -> str:
    if attribute.values is not None:
        return f"{counted(len(attribute.values), 'value')}: {some(attribute.values)}"
    if attribute.grid is not None:
        return f"from {' to '.join(write_number(attribute.grid[at], attribute.dates) for at in (0, -1))}"
    if attribute.mean is not None:
        return f"means {some([write_number(mean, attribute.dates) for mean in attribute.mean])}"
    assert attribute.cuts is not None
    cuts = [write_number(cut, attribute.dates) for cut in attribute.cuts]
    return f"{len(cuts) + 1} bins, cut at {some(cuts)}" if cuts else "1 bin: it has no effect"


def _estimates(attribute: Attribute) -> list[list[Any]]:
    if attribute.mean is not None and attribute.variance is not None:
        deviations = [write_number(variance**0.5, False) for variance in attribute.variance]
        return [["mean", *(write_number(mean, attribute.dates) for mean in attribute.mean)], ["deviation", *deviations]]
    if attribute.grid is not None and attribute.densities is not None:
        points = list(zip(attribute.grid, attribute.densities.T))[:: max(1, len(attribute.grid) // 30)]
        return [[write_number(x, attribute.dates), *(f"{density:.4g}" for density in row)] for x, row in points]
    names = attribute.values
    if attribute.cuts is not None:
        cuts = [write_number(cut, attribute.dates) for cut in attribute.cuts]
        names = [*(f"up to {cut}" for cut in cuts), f"over {cuts[-1]}" if cuts else "any"]
    assert names is not None and attribute.probabilities is not None
    return [[name, *(f"{p:.4g}" for p in row)] for name, row in zip(names, attribute.probabilities.T)]

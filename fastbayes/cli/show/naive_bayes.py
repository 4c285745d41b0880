"""Describe a naive Bayes model."""

from collections.abc import Iterable, Sequence

from fastbayes_kernels.arrays import Floats

from ...classifiers.naive_bayes.attributes import Attribute
from ...classifiers.naive_bayes.model import NaiveBayes
from ...tables.cut_texts import write_number
from ...tables.states import Bins
from ..output import counted, model_title, print_json, print_table, say, some
from .parts import chosen_columns, print_classes, print_ways_to_keep

_PRINTED_POINTS = 30  # of a kernel density, roughly


def describe_naive_bayes(model: NaiveBayes, columns: Sequence[str], as_json: bool) -> None:
    attributes = model.attributes_
    chosen = {name: attributes[name] for name in chosen_columns(columns, attributes)}
    if as_json:
        print_json(_fields(model, chosen or attributes))
        return

    say(f"{model_title('Naive Bayes', model.target_)}, fitted on {counted(model.training_.rows, 'row')}")
    if model.temperature_ != 1:
        say(f"Calibrated, with a temperature of {model.temperature_:.3g}")
    say()
    print_classes(model.classes_, model.class_count_, model.class_prior_)
    if not chosen:
        say()
        _print_columns(model, attributes)
    for name, attribute in chosen.items():
        say()
        print_table([name, *model.classes_], _estimates(attribute))


def _fields(model: NaiveBayes, attributes: dict[str, Attribute]) -> dict[str, object]:
    described = {}
    for name, attribute in attributes.items():
        described[name] = {key: value for key, value in attribute._asdict().items() if value is not None}
    return {
        "model": "naive-bayes",
        "target": model.target_,
        **model.training_._asdict(),
        "classes": model.classes_,
        "class_counts": model.class_count_,
        "priors": model.class_prior_,
        "attributes": described,
        "left_out": model.left_out_,
        "temperature": model.temperature_,
    }


def _print_columns(model: NaiveBayes, attributes: dict[str, Attribute]) -> None:
    missing = model.training_.missing
    rows = []
    for name, attribute in attributes.items():
        rows.append([name, attribute.kind, _outline(attribute), f"{missing.get(name, 0):,}"])
    for name, reason in model.left_out_.items():
        rows.append([name, "left out", reason, ""])
    print_table(["column", "kind", "", "missing"], rows, text_columns=3)
    print_ways_to_keep(model.left_out_)


def _written(numbers: Iterable[float], dates: bool) -> list[str]:
    return [write_number(number, dates) for number in numbers]


def _outline(attribute: Attribute) -> str:
    if attribute.values is not None:
        return f"{counted(len(attribute.values), 'value')}: {some(attribute.values)}"
    if attribute.grid is not None:
        low, high = _written(attribute.grid[[0, -1]], attribute.dates)
        return f"from {low} to {high}"
    if attribute.mean is not None:
        return f"means {some(_written(attribute.mean, attribute.dates))}"
    assert attribute.cuts is not None
    cuts = Bins(attribute.cuts, attribute.dates).written_cuts
    return f"{len(cuts) + 1} bins, cut at {some(cuts)}" if cuts else "1 bin: it has no effect"


def _estimates(attribute: Attribute) -> list[list[object]]:
    """Rows that have a label, and then a figure for each class."""
    if attribute.mean is not None and attribute.variance is not None:
        means = _written(attribute.mean, attribute.dates)
        deviations = _written(attribute.variance**0.5, dates=False)
        return [["mean", *means], ["deviation", *deviations]]
    if attribute.grid is not None and attribute.densities is not None:
        step = max(1, len(attribute.grid) // _PRINTED_POINTS)
        return _labelled(_written(attribute.grid[::step], attribute.dates), attribute.densities[:, ::step])
    assert attribute.probabilities is not None
    if attribute.values is not None:
        return _labelled(attribute.values, attribute.probabilities)
    assert attribute.cuts is not None
    cuts = Bins(attribute.cuts, attribute.dates).written_cuts
    bins = [f"up to {cut}" for cut in cuts]
    bins.append(f"over {cuts[-1]}" if cuts else "any")
    return _labelled(bins, attribute.probabilities)


def _labelled(labels: Sequence[object], estimates: Floats) -> list[list[object]]:
    """estimates: (classes, labels)."""
    rows = []
    for label, by_class in zip(labels, estimates.T):
        rows.append([label, *(f"{estimate:.4g}" for estimate in by_class)])
    return rows

"""What a naive Bayes model learned of each column, as probabilities for people to read."""

from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats

from ...tables.states import Bins
from ...tables.types import Label
from ..terms.parameters import SumOfTerms


class Attribute(NamedTuple):
    """What a naive Bayes model learned of one column. Arrays have the classes on their first axis.

    Attributes
    ----------
    kind : str
        One of "categorical", "bins", "quantile", "uniform", "cuts", "gaussian", "kde" and "text".
    values : list or None
        Its categories or its words.
    cuts : array or None
        The cut points between its bins.
    probabilities : array of shape (classes, values or bins) or None
        Of each value or bin, in each class.
    mean, variance : array of shape (classes,) or None
        Of a Gaussian.
    grid : array or None
        The points at which a kernel density is tabulated.
    densities : array of shape (classes, points) or None
        The kernel density at those points.
    dates : bool
        Whether its numbers are seconds since 1970.
    """

    kind: str
    values: list[Label] | None = None
    cuts: Floats | None = None
    probabilities: Floats | None = None
    mean: Floats | None = None
    variance: Floats | None = None
    grid: Floats | None = None
    densities: Floats | None = None
    dates: bool = False


def describe_attributes(model: SumOfTerms) -> dict[str, Attribute]:
    gaussians = {name: place for place, name in enumerate(model.gaussians.names)}
    described = {}
    for name, feature in model.schema.features.items():
        attribute = Attribute(feature.kind, dates=feature.dates)
        if name in gaussians:
            mean = model.gaussians.mean[:, gaussians[name]].copy()
            variance = model.gaussians.variance[:, gaussians[name]].copy()
            described[name] = attribute._replace(mean=mean, variance=variance)
            continue
        lookup = model.lookups[name]
        probabilities = np.exp(lookup.values.T)
        if lookup.grid is not None:
            described[name] = attribute._replace(grid=lookup.grid.middles(), densities=probabilities)
        elif isinstance(feature.states, Bins):
            described[name] = attribute._replace(cuts=feature.states.cuts.copy(), probabilities=probabilities)
        elif feature.states is not None:
            described[name] = attribute._replace(values=list(feature.states.values), probabilities=probabilities)
    return described

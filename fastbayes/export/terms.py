"""A sum of terms in SQL: the additive classifier and naive Bayes."""

import math
from collections.abc import Mapping

import numpy as np
from sqlglot import exp

from fastbayes_kernels.arrays import Floats
from fastbayes_kernels.scoring.packed_terms import Density

from ..classifiers.terms.packing import pack_gaussians
from ..classifiers.terms.parameters import Interaction, SumOfTerms, places_on_axis
from .classes import ClassScores
from .columns import read_bin, read_code, read_number
from .dialects import SqlDialect
from .expressions import Sql, call, case, double, greatest, integer, is_null, look_up, number, total
from .query import StagedQuery

# PostgreSQL raises an error where a double overflows or underflows, so every step stays within these.
_LOG_OF_ZERO = -1e300  # millions of these still have a finite sum
_LEAST_POSSIBLE = _LOG_OF_ZERO / 10
_LEAST_EXPONENT = -700.0
_NEAREST = 1e-100  # scaled distances from a Gaussian's mean, which are squared
_FARTHEST = 1e150


def score_terms(query: StagedQuery, model: SumOfTerms) -> ClassScores:
    codes = {name: _code_of(query, model, name) for name in model.lookups}
    tables = [(codes[name], lookup.by_code()) for name, lookup in model.lookups.items()]
    for interaction in model.interactions:
        cell = _cell_of(query, interaction, codes)
        tables.append((cell, interaction.values.reshape(interaction.cells, -1)))
    numbers = [read_number(query, name, model.schema.features[name].dates) for name in model.gaussians.names]
    densities = pack_gaussians(model.gaussians, model.temperature)

    sums = []
    for label, baseline in enumerate(_finite(model.baseline)):
        terms = [double(number(baseline))]
        for place, table in tables:
            if table[:, label].any():
                terms.append(look_up(_finite(table[:, label] / model.temperature), place, query.dialect))
        terms += [_log_density(x, density, query.dialect) for x, density in zip(numbers, densities[:, label])]
        sums.append(query.define("score", total(terms)))
    return _softmax(query, sums)


def _finite(logarithms: Floats) -> Floats:
    return np.maximum(logarithms, _LOG_OF_ZERO)


def _code_of(query: StagedQuery, model: SumOfTerms, name: str) -> Sql:
    feature = model.schema.features[name]
    grid = model.lookups[name].grid
    if grid is None:
        return read_code(query, name, feature)
    return read_bin(query, name, grid.cuts(), feature.dates)


def _cell_of(query: StagedQuery, interaction: Interaction, codes: Mapping[str, Sql]) -> Sql:
    """A row's place among the interaction's cells, in C order."""
    shape = interaction.values.shape[:-1]
    offsets = []
    for axis, (name, groups) in enumerate(zip(interaction.names, interaction.groups)):
        by_code = places_on_axis(groups)
        offsets.append(look_up(by_code * math.prod(shape[axis + 1 :]), codes[name], query.dialect))
    return query.define("cell", total(offsets))


def _log_density(x: Sql, density: Floats, dialect: SqlDialect) -> Sql:
    scale = float(density[Density.SCALE])
    logarithms = _finite(density)
    distance = call("ABS", x - number(density[Density.MEAN]))
    distance = call(dialect.greatest, distance, number(_NEAREST / scale))
    distance = call(dialect.least, distance, number(min(_FARTHEST / scale, np.finfo(float).max)))
    square = call("POWER", distance * number(scale), integer(2))
    if_present = exp.Sub(this=number(logarithms[Density.PEAK]), expression=square)
    return case([(is_null(x), number(logarithms[Density.IF_MISSING]))], if_present)


def _softmax(query: StagedQuery, sums: list[Sql]) -> ClassScores:
    """A tie goes to the first class."""
    top = query.define("top", greatest(sums, query.dialect))
    is_impossible = top < number(_LEAST_POSSIBLE)

    likelihoods = []
    for score in sums:
        relative = score - top
        exceptions = [(is_impossible.copy(), exp.Null()), (relative < number(_LEAST_EXPONENT), number(0))]
        likelihoods.append(query.define("likelihood", case(exceptions, call("EXP", relative))))
    evidence = query.define("evidence", total([likelihood.copy() for likelihood in likelihoods]))

    winners = [(score.eq(top), integer(place)) for place, score in enumerate(sums)]
    best = query.define("best", case([(is_impossible, exp.Null()), *winners], exp.Null()))
    shares: list[Sql] = [likelihood / evidence for likelihood in likelihoods]
    return ClassScores(best, shares)

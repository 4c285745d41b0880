"""The ways in which a table's pieces may reach a regression. The target is the column `y`."""

import functools
import pickle

import fastbayes as fb
from fastbayes.base.mergeable import Provenance, fit_by


def in_pieces(frame, rows):
    return [frame[start : start + rows] for start in range(0, len(frame), rows)]


def from_folder(pieces, folder, **options):
    for number, piece in enumerate(pieces):
        piece.to_parquet(folder / f"{number:03}.parquet", index=False)
    return fb.LinearRegression(**options).fit(folder, "y")


def by_partial_fit(pieces, _, **options):
    model = fb.LinearRegression(**options)
    for piece in pieces:
        model.partial_fit(piece, "y")
    return model


def by_merge(pieces, _, **options):
    return functools.reduce(fb.LinearRegression.merge, [by_partial_fit([piece], None, **options) for piece in pieces])


def as_on_a_cluster(pieces, _, **options):
    def read(model, guide):
        guide = pickle.loads(pickle.dumps(guide))
        parts = [pickle.dumps(model.accumulate(piece, "y", None, guide)) for piece in pieces]
        return functools.reduce(lambda one, other: one.plus(other), map(pickle.loads, parts))

    return fit_by(fb.LinearRegression(**options), read, Provenance("the pieces", False, True))


ROUTES = [from_folder, by_partial_fit, by_merge, as_on_a_cluster]

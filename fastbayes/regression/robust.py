"""Variances of the coefficients that hold where the errors' spread differs from row to row, or rows come in clusters.

Each is a sandwich: the inverse of the loss's curvature, on both sides of the summed squares of the rows' gradients. All
products are taken of whitened terms, which keeps the digits of ill-conditioned ones.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from fastbayes_kernels.arrays import Floats, Integers

from ..errors import InputError, TooLargeError
from .chunks import DesignChunk
from .clusters import ClustersOfTerms
from .design import Design, blocks_of
from .solution import Solution

_MOST_CELLS = 2**27  # of the clusters' sums
_LEAST_FREEDOM = 1e-8  # of a row: one less its leverage


class RobustVariances(NamedTuple):
    variances: Floats  # of all terms
    clusters: int  # or zero


class WhitenedRows(NamedTuple):
    terms: Floats  # (kept terms, rows)
    residuals: Floats
    clusters: Integers | None
    design: Design  # before whitening


def whitened_rows(chunks: Iterable[DesignChunk], solution: Solution, beta: Floats) -> Iterator[WhitenedRows]:
    """One pass, in blocks. `beta` has the coefficients of all terms."""
    whitening = solution.for_all_terms(solution.inverse)
    for chunk in chunks:
        for rows in blocks_of(len(chunk.y), len(whitening)):
            block = chunk.take(rows)
            yield WhitenedRows(block.design.times(whitening), block.residuals(beta), block.clusters, block.design)


def least_squares_variances(chunks: Iterable[DesignChunk], solution: Solution, is_clustered: bool) -> RobustVariances:
    """MacKinnon and White's HC3, or Liang and Zeger's for clusters."""
    blocks = whitened_rows(chunks, solution, solution.for_all_terms(solution.coefficients))
    if is_clustered:
        return clustered_sandwich(blocks, lambda block: block.residuals, solution.inverse, solution)
    return sandwich(blocks, lambda block: _left_out_residuals(block, solution), solution.inverse, solution)


def _left_out_residuals(block: WhitenedRows, solution: Solution) -> Floats:
    """Each row's residual in a fit without it. One that alone decides a term has none, and takes the pooled spread."""
    freedom = 1 - np.einsum("ij,ij->j", block.terms, block.terms)
    pooled = np.full(len(freedom), np.sqrt(solution.error_variance))
    return np.divide(block.residuals, freedom, out=pooled, where=freedom > _LEAST_FREEDOM)


def sandwich(
    blocks: Iterable[WhitenedRows], slopes_of: Callable[[WhitenedRows], Floats], bread: Floats, solution: Solution
) -> RobustVariances:
    """`slopes_of` gives the loss's slope in each row. `bread` turns a whitened gradient into the kept terms' change."""
    meat = np.zeros(bread.shape)
    for block in blocks:
        gradients = block.terms * slopes_of(block)
        meat += gradients @ gradients.T
    variances = np.maximum(((bread @ meat) * bread).sum(axis=1), 0)
    return RobustVariances(solution.for_all_terms(variances, np.nan), 0)


def clustered_sandwich(
    blocks: Iterable[WhitenedRows], slopes_of: Callable[[WhitenedRows], Floats], bread: Floats, solution: Solution
) -> RobustVariances:
    """As `sandwich`, of each cluster's summed gradient, with Stata's correction for few clusters and rows.

    A term that rests on one cluster gets NaN: the fit takes that cluster's gradient to zero, whatever its errors.
    """
    clusters_of_terms = ClustersOfTerms(solution.term_count)
    gradients = _sum_by_cluster(blocks, slopes_of, len(bread), clusters_of_terms)
    count = len(gradients)
    if count < 2:
        raise InputError("Clustered standard errors need two clusters or more, but all rows are in one.")
    freedom = solution.degrees_of_freedom
    correction = count / (count - 1) * (solution.rows - 1) / freedom if freedom > 0 else np.nan
    variances = solution.for_all_terms(correction * ((gradients @ bread.T) ** 2).sum(axis=0), np.nan)
    variances[clusters_of_terms.resting_on_one(solution.references)] = np.nan
    return RobustVariances(variances, count)


def _sum_by_cluster(
    blocks: Iterable[WhitenedRows],
    slopes_of: Callable[[WhitenedRows], Floats],
    terms: int,
    clusters_of_terms: ClustersOfTerms,
) -> Floats:
    """(clusters that have rows, terms). The rows are also added to `clusters_of_terms`."""
    sums = np.zeros((0, 1 + terms))  # the first column counts the rows
    for block in blocks:
        assert block.clusters is not None
        clusters_of_terms.add(block.design, block.clusters)
        sums = _with_room(sums, int(block.clusters.max()) + 1)
        present, places = np.unique(block.clusters, return_inverse=True)
        sums[present, 0] += np.bincount(places)
        cells = places + len(present) * np.arange(terms)[:, None]
        totals = np.bincount(cells.ravel(), (block.terms * slopes_of(block)).ravel())
        sums[present, 1:] += totals.reshape(terms, len(present)).T
    return sums[sums[:, 0] > 0, 1:]


def _with_room(sums: Floats, clusters: int) -> Floats:
    if clusters <= len(sums):
        return sums
    most = _MOST_CELLS // sums.shape[1]
    if clusters > most:
        raise TooLargeError(
            f"With {sums.shape[1] - 1:,} terms, standard errors can have up to {most:,} clusters, and there are more. "
            "Use larger clusters, or fewer columns."
        )
    return np.pad(sums, [(0, min(2 * clusters, most) - len(sums)), (0, 0)])

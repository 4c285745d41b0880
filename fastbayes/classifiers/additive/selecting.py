"""Choose a model's interactions, in rounds: screen candidates, add the best, fit, and drop what no longer pays."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product

import numpy as np

from fastbayes_kernels.additive.cells import MOST_AXES

from .axes import SHAPES
from .backfitting import Backfitter
from .design import TermKey
from .screening import Candidate, screen_candidates

_ROUNDS = 6
_SWEEPS_IN_ROUND = 3
_ADDED_IN_ROUND = 12
_TRIED_IN_ROUND = 3 * _ADDED_IN_ROUND

# In nats. The best of many candidates gains something by chance, so the bar rises with their number.
_LEAST_GAIN = 3.5
_GAIN_BY_LOG_CANDIDATES = 0.5
_FEW_CANDIDATES = 10
_LEAST_GAIN_TO_STAY = 2.0
_LEAST_GAIN_TO_RETRY = 0.5
_MOST_RETRIED = 100

_MOST_PAIRED_COLUMNS = 256
_PAIRS_FOR_EACH_COLUMN = 50  # that may be screened on all rows. More are screened on some of the rows at first
_FEWEST_SCREENED_ROWS = 2000
_MOST_CELLS_IN_ALL_TRIPLES = 20_000
_MOST_THIRD_COLUMNS = 24
_MOST_EXTENDED_TERMS = 12

_CELLS_FOR_EACH_ROW = 0.5
_FEWEST_CELLS = 330  # any two coarse axes fit
_MOST_CELLS = 2**16
_MOST_VALUES = 2**20  # cells times planes
_LISTED_VARIANCE = 0.05


class InteractionSearch:
    """listed: the columns of each interaction that the user asks for, or None to look for them."""

    def __init__(self, fitter: Backfitter, listed: Sequence[tuple[int, ...]] | None) -> None:
        self._fitter = fitter
        self._state = fitter.state
        self._axes = fitter.state.design.axes
        self._listed = listed
        by_rows = max(_FEWEST_CELLS, _CELLS_FOR_EACH_ROW * self._state.weights.sum().round(6))
        self._most_cells = min(by_rows, _MOST_CELLS, _MOST_VALUES // self._state.rows.planes)
        self._offered: set[TermKey] = set()

    def run(self) -> None:
        waiting = self._first_candidates() if self._listed is None else self._add_listed(self._listed)
        for _ in range(_ROUNDS):
            candidates = screen_candidates(self._state, waiting)
            if not self._add_best(candidates):
                return
            self._fitter.sweep(_SWEEPS_IN_ROUND)
            self._prune()
            retried = [key for gain, key, _ in candidates if gain > _LEAST_GAIN_TO_RETRY and self._is_possible(key)]
            waiting = retried[:_MOST_RETRIED] + self._offer(self._extensions())

    def _add_listed(self, listed: Sequence[tuple[int, ...]]) -> list[TermKey]:
        """Returns their finer forms."""
        for columns in listed:
            self._state.add_term(self._coarse(columns), np.full(SHAPES, _LISTED_VARIANCE))
        if listed:
            self._fitter.sweep(2 * _SWEEPS_IN_ROUND)
        return self._offer(self._extensions())

    def _first_candidates(self) -> list[TermKey]:
        """All pairs, since two columns may matter together and not alone; and all triples, if they are few."""
        columns = self._strongest_columns(_MOST_PAIRED_COLUMNS)
        coarse = self._coarse(columns)
        pairs = self._offer(combinations(coarse, 2))
        rows = self._state.rows.count
        every = min(
            len(pairs) // (_PAIRS_FOR_EACH_COLUMN * len(self._axes.marginals) or 1), rows // _FEWEST_SCREENED_ROWS
        )
        if every > 1:
            pairs = [key for _, key, _ in screen_candidates(self._state, pairs, every)[: len(pairs) // every]]

        mean_size = np.mean(self._axes.shape_of(coarse)) if coarse else 0
        are_triples_few = math.comb(len(coarse), 3) * (mean_size**3 + rows / 100) <= _MOST_CELLS_IN_ALL_TRIPLES
        return pairs + self._offer(combinations(coarse, 3) if are_triples_few else ())

    def _coarse(self, columns: Iterable[int]) -> TermKey:
        return tuple(map(self._axes.coarse, columns))

    def _strongest_columns(self, count: int) -> list[int]:
        """In their own order."""
        design = self._state.design
        strengths = np.zeros(len(self._axes.marginals))
        if len(strengths) > count:
            gains = self._state.gains()
            strengths += gains[design.term_of_column(0) : design.first_interaction]
            for term in design.interactions:
                strengths[list(self._axes.columns_of(design.keys[term]))] += gains[term]
        return sorted(np.argsort(-strengths.round(6), kind="stable")[:count].tolist())

    def _extensions(self) -> Iterator[TermKey]:
        """The model's interactions on finer axes, and its best pairs with a third column."""
        design = self._state.design
        for term in design.interactions:
            yield from product(*(dict.fromkeys([axis, self._axes.finer(axis)]) for axis in design.keys[term]))
        if self._listed is not None:
            return

        gains = self._state.gains().round(6)
        best_terms = sorted(design.interactions, key=lambda term: -gains[term])[:_MOST_EXTENDED_TERMS]
        third_columns = self._strongest_columns(_MOST_THIRD_COLUMNS)
        for key in (design.keys[term] for term in best_terms if len(design.keys[term]) < MOST_AXES):
            columns = self._axes.columns_of(key)
            for third in third_columns:
                if third not in columns:
                    yield self._coarse(sorted([*columns, third]))
                    yield tuple(sorted([*key, self._axes.coarse(third)], key=lambda axis: self._axes[axis].column))

    def _offer(self, keys: Iterable[TermKey]) -> list[TermKey]:
        """Those that are new, and small enough."""
        fresh = [key for key in dict.fromkeys(keys) if key not in self._offered]
        self._offered.update(fresh)
        present = set(self._state.design.keys)
        return [key for key in fresh if self._axes.cell_count(key) <= self._most_cells and key not in present]

    def _is_possible(self, key: TermKey) -> bool:
        """Terms of the same columns end as one table on their finest axes, which must not be too large."""
        design = self._state.design
        columns = self._axes.columns_of(key)
        alike = [other for other in design.keys[design.first_interaction :] if self._axes.columns_of(other) == columns]
        finest = np.max([self._axes.shape_of(other) for other in (key, *alike)], axis=0)
        return key not in alike and finest.prod() <= min(_MOST_CELLS, _MOST_VALUES // self._state.rows.planes)

    def _add_best(self, candidates: Sequence[Candidate]) -> int:
        """Each is judged again once the better ones have been added, since they may explain the same rows."""
        surplus = math.log(max(1, len(self._offered) / _FEW_CANDIDATES))
        least_gain = _LEAST_GAIN + _GAIN_BY_LOG_CANDIDATES * surplus
        added = 0
        for candidate in candidates[:_TRIED_IN_ROUND]:
            if candidate.gain < least_gain or added == _ADDED_IN_ROUND:
                break
            if not self._is_possible(candidate.key):
                continue
            gain, key, scales = screen_candidates(self._state, [candidate.key])[0] if added else candidate
            if gain >= least_gain:
                self._state.add_term(key, scales)
                self._fitter.step(len(self._state.design.keys) - 1)
                added += 1
        return added

    def _prune(self) -> None:
        design = self._state.design
        gains = self._state.gains()
        unlisted = design.interactions[len(self._listed or ()) :]
        self._fitter.remove([term for term in unlisted if gains[term] < _LEAST_GAIN_TO_STAY])

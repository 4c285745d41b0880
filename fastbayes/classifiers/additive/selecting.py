"""Choose a model's interactions, in rounds: screen the candidates, add the best, and fit."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product

import numpy as np

from fastbayes_kernels.additive.cells import MOST_AXES

from .axes import SHAPES
from .backfitting import Backfitter
from .design import TermKey
from .screening import Candidate, screen_candidates

_ROUNDS = 4
_SWEEPS_IN_ROUND = 2
_ADDED_IN_ROUND = 12
_TRIED_IN_ROUND = 3 * _ADDED_IN_ROUND

# In nats. The best of many candidates gains something by chance, so the bar rises with their number.
_LEAST_GAIN = 4.5
_GAIN_BY_LOG_CANDIDATES = 0.5
_FEW_CANDIDATES = 10
_LEAST_GAIN_TO_RETRY = 0.5
_MOST_RETRIED = 100

_MOST_PAIRED_COLUMNS = 256
_PAIRS_FOR_EACH_COLUMN = 50  # that may be screened on all rows. More are screened on some of the rows at first
_FEWEST_SCREENED_ROWS = 2000
_MOST_CELLS_IN_ALL_TRIPLES = 20_000
_ROWS_AS_COSTLY_AS_A_CELL = 100
_FINELY_PAIRED_COLUMNS = 4
_MOST_PARTNERS = 24  # of a fine axis, or of a pair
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
        self._most_cells = min(_MOST_CELLS, _MOST_VALUES // self._state.rows.planes)
        by_rows = max(_FEWEST_CELLS, _CELLS_FOR_EACH_ROW * self._state.weights.sum().round(6))
        self._most_new_cells = min(by_rows, self._most_cells)
        self._offered: set[TermKey] = set()

    def run(self) -> None:
        waiting = self._first_candidates() if self._listed is None else self._add_listed(self._listed)
        for _ in range(_ROUNDS):
            candidates = screen_candidates(self._state, waiting + self._offer(self._extensions()), _MOST_RETRIED)
            if not self._add_best(candidates):
                return
            self._fitter.sweep(_SWEEPS_IN_ROUND)
            promising = [key for gain, key, _ in candidates if gain > _LEAST_GAIN_TO_RETRY]
            waiting = list(filter(self._is_possible, promising))

    def _add_listed(self, listed: Sequence[tuple[int, ...]]) -> list[TermKey]:
        """No other candidates wait, but for their finer forms."""
        for columns in listed:
            self._state.add_term(self._coarse(columns), np.full(SHAPES, _LISTED_VARIANCE))
        if listed:
            self._fitter.sweep(2 * _SWEEPS_IN_ROUND)
        return []

    def _first_candidates(self) -> list[TermKey]:
        """All pairs, since two columns may matter together and not alone; and all triples, if they are few."""
        coarse = self._coarse(self._strongest_columns(_MOST_PAIRED_COLUMNS))
        if len(coarse) < 2:
            return []
        rows = self._state.rows.count
        pairs = self._offer(combinations(coarse, 2))
        every = min(len(pairs) // (_PAIRS_FOR_EACH_COLUMN * len(self._axes.marginals)), rows // _FEWEST_SCREENED_ROWS)
        if every > 1:
            pairs = [key for _, key, _ in screen_candidates(self._state, pairs, len(pairs) // every, every)]

        cost_of_triple = np.mean(self._axes.shape_of(coarse)) ** 3 + rows / _ROWS_AS_COSTLY_AS_A_CELL
        are_triples_few = math.comb(len(coarse), 3) * cost_of_triple <= _MOST_CELLS_IN_ALL_TRIPLES
        triples = combinations(coarse, 3) if are_triples_few else ()
        return pairs + self._offer(triples) + self._offer(self._fine_pairs())

    def _fine_pairs(self) -> Iterator[TermKey]:
        """A strong column of many values may interact in a way that its coarse groups hide."""
        partners = self._coarse(self._strongest_columns(_MOST_PARTNERS))
        for coarse in self._coarse(self._strongest_columns(_FINELY_PAIRED_COLUMNS)):
            finer = self._axes.finer(coarse)
            for axis, partner in product((finer, self._axes.finer(finer)), partners):
                if partner != coarse:
                    yield self._in_order([axis, partner])

    def _extensions(self) -> Iterator[TermKey]:
        """The model's interactions on finer axes, and its best pairs with a third column."""
        design = self._state.design
        for term in design.interactions:
            yield from product(*(dict.fromkeys([axis, self._axes.finer(axis)]) for axis in design.keys[term]))
        if self._listed is not None or not design.interactions:
            return

        gains = self._state.gains().round(6)
        best_terms = sorted(design.interactions, key=lambda term: -gains[term])[:_MOST_EXTENDED_TERMS]
        pairs = [design.keys[term] for term in best_terms if len(design.keys[term]) < MOST_AXES]
        for pair, third in product(pairs, self._strongest_columns(_MOST_PARTNERS)):
            columns = self._axes.columns_of(pair)
            if third not in columns:
                yield self._coarse(sorted([*columns, third]))
                yield self._in_order([*pair, self._axes.coarse(third)])

    def _coarse(self, columns: Iterable[int]) -> TermKey:
        return tuple(map(self._axes.coarse, columns))

    def _in_order(self, axes: Iterable[int]) -> TermKey:
        return tuple(sorted(axes, key=lambda axis: self._axes[axis].column))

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

    def _offer(self, keys: Iterable[TermKey]) -> list[TermKey]:
        """Those that are new, and small enough."""
        fresh = [key for key in dict.fromkeys(keys) if key not in self._offered]
        self._offered.update(fresh)
        present = set(self._state.design.keys)
        return [key for key in fresh if self._axes.cell_count(key) <= self._most_new_cells and key not in present]

    def _is_possible(self, key: TermKey) -> bool:
        """Terms of the same columns end as one table on their finest axes, which must not be too large."""
        design = self._state.design
        columns = self._axes.columns_of(key)
        alike = [other for other in design.keys[design.first_interaction :] if self._axes.columns_of(other) == columns]
        finest = map(max, zip(*map(self._axes.shape_of, (key, *alike))))
        return key not in alike and math.prod(finest) <= self._most_cells

    def _least_gain(self) -> float:
        """As the classes become separable, chance gains vanish along with the loss."""
        surplus = math.log(max(1, len(self._offered) / _FEW_CANDIDATES))
        return (_LEAST_GAIN + _GAIN_BY_LOG_CANDIDATES * surplus) * (1 - max(0, self._fitter.skill) ** 2)

    def _add_best(self, candidates: Sequence[Candidate]) -> int:
        """Each is judged again once the better ones have been added, since they may explain the same rows."""
        least_gain = self._least_gain()
        added = 0
        for candidate in candidates[:_TRIED_IN_ROUND]:
            if candidate.gain < least_gain or added == _ADDED_IN_ROUND:
                break
            if not self._is_possible(candidate.key):
                continue
            gain, key, scales = screen_candidates(self._state, [candidate.key], 1)[0] if added else candidate
            if gain >= least_gain:
                self._state.add_term(key, scales)
                self._fitter.step(len(self._state.design.keys) - 1)
                added += 1
        return added

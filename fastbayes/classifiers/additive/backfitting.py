"""Sweep over the terms, and learn their priors along the way."""

import math
from collections.abc import Mapping

from .extrapolating import Extrapolator
from .monotone import MonotoneTerms
from .state import FitState
from .words import step_words

_WORD_STEPS = 3  # in each sweep. Words that occur together converge more slowly than cells
_SWEEPS_WITHOUT_EXTRAPOLATING = 2  # in place of each one with it
_ODDS_BEYOND_THE_ROWS = 2.0  # in log-odds
_HARMLESS_LOSS = 1.0  # nats, over all rows


class Backfitter:
    """prior_loss: that of the class prior on the state's rows. signs: of the monotone columns."""

    def __init__(self, state: FitState, prior_loss: float, signs: Mapping[int, int]) -> None:
        self.state = state
        self.skill = 0.0
        self._prior_loss = prior_loss
        self._sees_all_rows = True
        self._monotone = MonotoneTerms(state, signs) if signs else None

    def sweep(self, sweeps: int) -> None:
        state = self.state
        # A step that moves all terms at once would not keep them monotone.
        extrapolator = None if self._monotone else Extrapolator(state)
        for _ in range(sweeps if extrapolator else _SWEEPS_WITHOUT_EXTRAPOLATING * sweeps):
            self._step_all()
            if extrapolator:
                self._note_loss(extrapolator.extrapolate())
            else:
                self._note_loss(state.loss(state.odds, state.values))
            evidence = self.skill * self._prior_loss - state.complexity()
            state.set_priors(state.priors.updated(state.design, state.coefficients, evidence, self.skill))
        if self._monotone:
            self._monotone.enforce()

    def _note_loss(self, loss: float) -> None:
        if self._sees_all_rows:
            self.skill = 1 - loss / self._prior_loss

    def stand_in(self, loss: float, prior_loss: float) -> None:
        """From now on the state's objective stands in for that of more rows, whose losses are these."""
        self._sees_all_rows = False
        self._prior_loss = prior_loss
        self.skill = 1 - loss / prior_loss

    def _step_all(self) -> None:
        design = self.state.design
        for term in range(len(design.vocabularies)):
            for _ in range(_WORD_STEPS):
                step_words(self.state, term)
        if self._monotone is None:
            self.state.step(0, len(design.keys))
            return
        for term in range(design.intercept, len(design.keys)):
            self.step(term)

    def step(self, term: int) -> None:
        if self._monotone and self._monotone.holds(term):
            self._monotone.step(term)
        else:
            self.state.step(term, term + 1)

    def limit_extremes(self) -> None:
        """Where a column alone separates the classes, its term may claim far more than so many rows can show.

        It is cut off at odds of a few times their number, unless that harms the fit, as where large terms offset
        each other. Call it last: the coefficients then no longer give the values.
        """
        state = self.state
        limit = math.log(state.weights.sum()) + _ODDS_BEYOND_THE_ROWS
        for term in range(state.design.term_of_column(0), state.design.first_interaction):
            values = state.values[:, state.design.cells_of(term)].copy()
            if abs(values).max() <= limit:
                continue
            loss = state.loss(state.odds, state.values)
            state.set_values(term, values.clip(-limit, limit))
            if state.loss(state.odds, state.values) > loss + _HARMLESS_LOSS:
                state.set_values(term, values)
        if self._monotone:
            self._monotone.enforce()

"""A table as discrete variables: find their states in one pass, then read their codes."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Codes, Floats
from fastbayes_kernels.columns.layout import FIRST_CODE
from fastbayes_kernels.statistics.histograms import HIGH, LOW

from ...arguments import as_list, check_count
from ...base.estimator import Training
from ...errors import InputError, TooLargeError, quote
from ...features.classes import NO_CLASSES, label
from ...features.encoder import Encoder
from ...features.kinds import CATEGORICAL, check_kinds
from ...features.targets import Examples, TargetAndWeights, require_target
from ...statistics.categories import CategoryCounts
from ...statistics.counting import count_categories
from ...statistics.cuts import METHODS, choose_bins
from ...statistics.histogram import CELLS, Histogram, count_cells
from ...tables.cells import is_date, is_number, is_text, type_of
from ...tables.forcing import FORCED_KINDS, is_forced, with_kinds
from ...tables.matching import by_name, warn_of_lookalikes
from ...tables.opening import as_table
from ...tables.states import Bins, States
from ...tables.table import ReadAgain, Role
from ...threads import ordered_map
from .expectation import select
from .findings import MOST_STATES, MOST_WHOLE_STATES, Findings, as_states, few_whole

MOST_CELLS_IN_MEMORY = 2**32
_LOADED_ROWS = 2**16
_BINS_WITHOUT_CUTS = 4  # where MDL finds no cut, a column may still matter together with others


class Source:
    """The named columns, or else all but the ignored ones; and last the class `y`, if there is one.

    `states` has an entry for each variable once `survey` has run. It may be given some beforehand.
    """

    def __init__(
        self,
        data: Any,
        names: Sequence[str] | None = None,
        y: Any = None,
        sample_weight: Any = None,
        ignore: Any = None,
    ) -> None:
        self.table = table = as_table(data).rereadable()
        ignore = as_list(ignore)
        table.expect([name for name in (*(names or ()), y, sample_weight, *ignore) if isinstance(name, str)])
        self.supervision, self.chosen = TargetAndWeights(table, y, sample_weight, Role.CATEGORY), names is not None
        self.inputs = list(self.supervision.inputs)
        self.left_out = by_name(dict.fromkeys(ignore, "ignored"), table.names, "ignore")
        names = [name for name in self.inputs if name not in self.left_out] if names is None else list(names)
        self.positions = dict(zip(names, table.locate(names)))
        self.target = None if y is None else self.supervision.target or "y"
        while self.supervision.target is None and self.target in self.positions:
            self.target = f"{self.target}_"
        self.states: dict[str, States] = {}
        self.ranges: dict[str, Floats] = {}  # of numbers
        self._numeric: set[str] = set()  # columns that began with a few whole numbers, but have others
        self.rows = self.unlabelled = 0
        self._loaded: tuple[np.ndarray, Floats] | None = None  # once the rows are in memory, they are not read again

    @classmethod
    def for_classes(cls, data: Any, names: Sequence[str] | None, y: Any, sample_weight: Any, ignore: Any) -> "Source":
        require_target(y)
        return cls(data, names, y, sample_weight, ignore)

    def survey(self, kinds: Any = None, bins: int = 5, method: str | None = None) -> None:
        """Find the states that are not known yet. `method` cuts the numbers that have no kind."""
        self.settle(self.find(kinds), bins, method)

    def find(self, kinds: Any, in_parts: bool = False) -> Findings:
        """The survey's reading. What is found `in_parts` of a table can be added up."""
        names, given = (
            [name for name in self.positions if name not in self.states],
            check_kinds(kinds, (*METHODS, CATEGORICAL, *FORCED_KINDS)),
        )
        self.kinds: dict[str, Any] = by_name(
            given, [*self.positions, *(set(self.table.names) - set(self.positions))], "kinds"
        )
        self.table = self.supervision.table = with_kinds(self.table, self.kinds)
        self.kinds = {name: kind for name, kind in self.kinds.items() if not is_forced(kind)}
        self._numeric = set(names if in_parts else ())
        return (
            self.table.attempt(lambda: self._survey(names))
            if names or self.target
            else Findings({}, {}, NO_CLASSES, set(), {})
        )

    def settle(self, found: Findings, bins: int, method: str | None = None) -> None:
        bins, names = check_count(bins, "bins", 2, CELLS), [name for name in self.positions if name not in self.states]
        for name in names:
            if name in found.categories and name in found.histograms:
                raise InputError(f"Column {quote(name)} holds numbers in some rows and text in others.")
            if name in found.histograms:
                self.states[name] = self._bins(name, found.histograms[name], bins, name in found.dates, method)
                self.ranges[name] = np.array(found.histograms[name].extent()[:2])
            elif (counts := found.categories.get(name)) and not (
                counts.is_identifier and not (counts.values and (self.chosen or name in self.kinds))
            ):
                self.states[name] = as_states(name, counts, found.orders.get(name))
            elif self.chosen:
                raise InputError(
                    f"Column {quote(name)} of {self.table.origin} has {'too many' if counts else 'no'} values."
                )
            else:
                self.left_out[name] = "identifier" if counts else "empty"
        self.positions = {name: position for name, position in self.positions.items() if name in self.states}
        self.states = {name: self.states[name] for name in self.positions}
        if not self.states and not (self.chosen and self.target):
            weighted = " in rows of a weight above zero" * self.supervision.weighted
            raise InputError(f"There is no column with values{weighted} in {self.table.origin} to learn from.")
        if self.target:
            if not len(found.classes):
                raise InputError(f"None of the rows of {self.table.origin} has a class: nothing to learn from.")
            self.states[self.target] = found.classes
        warn_of_lookalikes(
            (name, self.states[name].values) for name in self.states if name in names or name == self.target
        )

    def values_beyond(self, known: Mapping[str, States]) -> dict[str, States]:
        """The values in each column that match none of its known states."""
        names = [name for name, own in known.items() if not isinstance(own, Bins)]
        self.kinds, self._numeric, beyond = dict.fromkeys(names, CATEGORICAL), set(), {}
        for name, counts in self.table.attempt(lambda: self._survey(names)).categories.items():
            if fresh := [value for value in counts.values if known[name].matcher.find(value) is None]:
                own = as_states(name, CategoryCounts(fresh, counts.type, counts.counts, counts.rows), None)
                beyond[name] = States(list(map(str, own.values)), pa.string()) if is_text(known[name].type) else own
        return beyond

    def _bins(self, name: str, histogram: Histogram, bins: int, dates: bool, method: str | None) -> States:
        kind, cells = self.kinds.get(name), histogram.sorted_cells()
        few = (
            len(cells) <= MOST_WHOLE_STATES
            and (cells[:, LOW] == cells[:, HIGH]).all()
            and abs(cells[:, LOW]).max() < 2**53
        )
        if kind is None and few and not dates and not (cells[:, LOW] % 1).any():
            return States(cells[:, LOW].astype(int).tolist(), pa.int64())
        if kind is not None and not isinstance(kind, str):
            return Bins(kind, dates)
        if kind == "bins" and not self.target:
            raise InputError(
                f"The kind 'bins' of {quote(name)} needs a class. Use 'quantile', 'uniform' or cut points."
            )
        cuts = choose_bins(histogram, kind or method or ("bins" if self.target else "quantile"), bins).cuts
        return Bins(cuts if len(cuts) or kind else choose_bins(histogram, "quantile", _BINS_WITHOUT_CUTS).cuts, dates)

    def _survey(self, names: list[str]) -> Findings:
        roles = [
            Role.ANY if name not in self.kinds else Role.CATEGORY if self._is_categorical(name) else Role.NUMBER
            for name in names
        ]
        examples = self.supervision.read(self.table.request([self.positions[name] for name in names], roles))
        self._counted: dict[str, bool] = {}
        total = first = self._measure(names, next(examples), None)
        for part in ordered_map(lambda own: self._measure(names, own, first), examples):
            total = total.plus(part)
        wrong = {
            name
            for name, counts in total.categories.items()
            if self._counted[name] and is_number(counts.type) and not few_whole(counts.values)
        }
        if wrong:
            self._numeric |= wrong
            raise ReadAgain
        return total

    def _is_categorical(self, name: str) -> bool:
        return isinstance(kind := self.kinds.get(name), str) and kind == CATEGORICAL

    def _measure(self, names: list[str], examples: Examples, first: Findings | None) -> Findings:
        labelled = label(examples) if self.target else None
        found = Findings({}, {}, labelled.classes if labelled else NO_CLASSES, set(), {})
        if not examples.batch.rows or (self.target and labelled is None):
            return found
        batch, _, weights = labelled.examples if labelled else examples
        zeros, counted, numeric = np.zeros(batch.rows, np.uint32), [], []
        for position, (name, continuous) in enumerate(zip(names, batch.continuous(np.arange(len(names))))):
            cells, guess = batch.columns[position], continuous and name not in self.kinds and name not in self._numeric
            if name not in self._counted:  # numbers are counted by value for as long as that looks right
                head = (
                    batch.head(np.array([position]), 256) if guess and is_number(type_of(cells)) else np.array([np.nan])
                )
                self._counted[name] = guess and few_whole(np.unique(head[head == head]).tolist())
            known = first.categories.get(name) if first else None
            if pa.types.is_dictionary(type_of(cells)) and cells.type.ordered:
                found.orders[name] = cells.dictionary.to_pylist()
            if (
                known
                and pa.types.is_dictionary(type_of(cells))
                and len(cells.dictionary) <= 256
                and known.places.keys() >= set(cells.dictionary.to_pylist())
            ):
                found.categories[name] = CategoryCounts(
                    known.values, known.type, known.counts, batch.rows - cells.null_count
                )
            elif self._counted[name] or self._is_categorical(name) or not (continuous or name in self.kinds):
                counted.append(position)
            else:
                numeric.append(position)
        for position, column in zip(numeric, batch.each_record(np.array(numeric, np.int64))):
            histogram = count_cells(column, labelled.labels if labelled else zeros, len(found.classes) or 1, weights)
            low, high, present = histogram.extent()
            if low == -np.inf or high == np.inf:
                raise batch.refuse_infinity(position)
            if present:
                found.histograms[names[position]] = histogram
            found.dates.update([names[position]] * is_date(type_of(batch.columns[position])))
        for position, counts in count_categories(batch, np.array(counted, np.int64), zeros, 1, weights[:0]).items():
            if self._counted[names[position]] and is_number(counts.type) and not few_whole(counts.values):
                self._numeric.add(names[position])
                raise ReadAgain
            found.categories[names[position]] = counts
        return found

    def read(self) -> Iterator[tuple[Codes, Floats]]:
        """Codes of two bytes as (variables, rows), and weights. Rows without a class are left out."""
        if self._loaded is None:
            return self._read()
        codes, weights = self._loaded
        parts = (slice(start, start + _LOADED_ROWS) for start in range(0, codes.shape[1] or 1, _LOADED_ROWS))
        return ((codes[:, rows].copy(), weights[rows]) for rows in parts)

    def _read(self) -> Iterator[tuple[Codes, Floats]]:
        encoder = Encoder([self.states[name] for name in self.positions])
        for name in (name for name, own in self.states.items() if len(own) > MOST_STATES):
            raise TooLargeError(f"Variable {quote(name)} has over {MOST_STATES:,} states, the limit for learning.")
        answers = Encoder([self.states[self.target]]) if self.target else None

        def encode(examples: Examples) -> tuple[Codes, Floats, int, Any]:
            (codes, has_gaps), weights = encoder.known_codes(examples.batch, np.uint16), examples.weights
            if answers is not None:
                labels = answers.known_codes(examples.answers, np.uint16)[0]
                codes, weights = select(np.vstack([codes, labels]), weights, labels[0] >= FIRST_CODE)
            gaps = [codes.shape[1] - np.count_nonzero(own) for own in codes] if has_gaps else 0
            return codes, weights, examples.batch.rows - codes.shape[1], gaps

        self.rows, self.unlabelled, self.gaps = 0, 0, np.zeros(len(self.states), np.int64)
        request = encoder.request(self.table, list(self.positions.values()))
        for codes, weights, unlabelled, gaps in ordered_map(encode, self.supervision.read(request)):
            self.rows, self.unlabelled = self.rows + codes.shape[1], self.unlabelled + unlabelled
            self.gaps += gaps
            yield codes, weights

    def training(self) -> Training:
        """Of the last reading."""
        return Training(self.rows, self.unlabelled, {name: n for name, n in zip(self.states, self.gaps.tolist()) if n})

    def load(self) -> np.ndarray:
        """All rows' codes, as (variables, rows) of two bytes each."""
        return self.load_weighted()[0]

    def load_weighted(self) -> tuple[np.ndarray, Floats]:
        def collect() -> list[tuple[np.ndarray, Floats]]:
            parts = []
            for codes, weights in self.read():
                parts.append((codes, weights))
                if (cells := max(self.rows, self.table.rows or 0) * len(codes)) > MOST_CELLS_IN_MEMORY:
                    raise TooLargeError(
                        f"This job holds its table in memory, and {self.table.origin} has at least {cells:,} cells; "
                        f"the limit is {MOST_CELLS_IN_MEMORY:,}. Use a sample of the rows, or fewer columns."
                    )
            return parts

        codes, weights = zip(*self.table.attempt(collect))
        self._loaded = codes[0] if len(codes) == 1 else np.hstack(codes), np.hstack(weights)
        return self._loaded

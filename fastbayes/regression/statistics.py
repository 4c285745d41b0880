"""Everything that a regression keeps of its training rows.

A row counts if it has no gap in the target or in a column that is in use. Which columns are identifiers is known only
once all rows have been seen. So rows with gaps in columns that look like identifiers are summed apart, and join the
others if those columns are left out in the end.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

from fastbayes_kernels.arrays import Floats

from ..base.contents import checked_floats, checked_names
from ..base.mergeable import Statistics
from ..base.model_files import Content, require
from ..base.summary_contents import summary_from
from ..errors import InputError, quote
from ..features.identifiers import FEWEST_ROWS, is_mostly_unique
from ..features.kinds import NUMBER, ColumnOptions
from ..features.privacy import find_identifiers
from ..features.summary import TableSummary
from .limits import check_size, columns_not_to_sum, count_levels
from .sums import RowSums

Names = frozenset[str]
NO_NAMES: Names = frozenset()

_MOST_EXCUSED = 4  # columns. Each combination of their gaps has its own sums


class QuantileFit(NamedTuple):
    """What a quantile fit has beyond the sums, which it cannot be computed from."""

    coefficients: Floats  # of all terms
    variance: float  # what stands in for the error's


class GapRuling(NamedTuple):
    """The columns with gaps, by what becomes of those rows."""

    excused: Names  # they are summed apart
    costly: Names  # they are dropped


def rule_on_gaps(summary: TableSummary, unsummed: Names) -> GapRuling:
    """From the rows so far. The gaps of a column that is not summed do not matter."""
    if not summary.missing:
        return GapRuling(NO_NAMES, NO_NAMES)
    with_gaps = frozenset(summary.missing) - unsummed
    suspects = sorted(name for name in with_gaps if _may_be_identifier(summary, name))
    suspects.sort(key=summary.missing.__getitem__)  # those with the most values give the best evidence
    excused = frozenset(suspects[:_MOST_EXCUSED])
    return GapRuling(excused, with_gaps - excused)


def _may_be_identifier(summary: TableSummary, name: str) -> bool:
    if name in summary.declared:
        return False
    if name in summary.samples:
        return summary.samples[name].is_distinct
    if name in summary.categories:
        counts = summary.categories[name]
        return counts.rows < FEWEST_ROWS or is_mostly_unique(counts)
    return name not in summary.ranges  # it has had no value yet


@dataclass(frozen=True)
class RegressionStatistics(Statistics):
    """The summary is of all rows, with gaps or without."""

    sums_by_gaps: Mapping[Names, RowSums]  # of the rows that have gaps in just these columns, over the others
    unsummed: Names  # columns that are in none of the sums, for being identifiers or for having too many levels
    costly: Names  # columns for whose gaps rows were dropped
    missing_targets: int
    quantile_fit: QuantileFit | None = None

    def plus(self, other: Self) -> Self:
        if self.quantile_fit is not None or other.quantile_fit is not None:
            raise InputError("A quantile fit cannot be added to, since it depends on all rows at once. Fit again.")
        summary = self.summary.plus(other.summary)
        unsummed = columns_not_to_sum(summary, len(summary.ranges), self.unsummed | other.unsummed)
        excused, costly = rule_on_gaps(summary, unsummed)
        both = [*self.sums_by_gaps.items(), *other.sums_by_gaps.items()]
        kept = [(gaps, sums) for gaps, sums in both if gaps <= excused | unsummed]
        return type(self)(
            summary,
            _added_by_gaps(kept, without=unsummed),
            unsummed,
            self.costly | other.costly | costly,
            self.missing_targets + other.missing_targets,
        )

    @cached_property
    def identifiers(self) -> Names:
        return frozenset(find_identifiers(self.summary, NUMBER))

    def rows_in_use(self) -> int:
        return sum(sums.rows for gaps, sums in self.sums_by_gaps.items() if gaps <= self.identifiers)

    def sums_in_use(self) -> RowSums | None:
        """Over the columns in use, if any row has no gap in those."""
        self.check_has_sums()
        identifiers = self.identifiers
        usable = [(gaps, sums) for gaps, sums in self.sums_by_gaps.items() if gaps <= identifiers]
        return _added_by_gaps(usable, without=identifiers).get(NO_NAMES)

    def check_has_sums(self) -> None:
        """Refuse if a column that was not summed has proved to be no identifier."""
        if not self.unsummed:
            return
        self._check_size()
        lacking = self.unsummed - self.identifiers
        if lacking:
            raise InputError(
                f"Column {quote(min(lacking))} was taken for an identifier in some of the rows, but all of them "
                "together show that it is none, and they cannot be read again. Fit again, and give it the kind "
                "'categorical' or ignore it."
            )

    def _check_size(self) -> None:
        identifiers = self.identifiers
        check_size(len(self.summary.ranges.keys() - identifiers), count_levels(self.summary, identifiers))

    def guide_for_second_pass(self) -> Self | None:
        """None, unless a column in use was not summed, or rows were dropped for gaps in an identifier."""
        identifiers = self.identifiers
        if self.unsummed <= identifiers and self.costly.isdisjoint(identifiers):
            return None
        self._check_size()
        summary = replace(self.summary.without(identifiers), withheld=identifiers)
        return replace(self, summary=summary, sums_by_gaps={})

    def without_identifiers(self, options: ColumnOptions) -> Self:
        private = super().without_identifiers(options)
        identifiers = private.summary.withheld
        return replace(
            private,
            sums_by_gaps=_added_by_gaps(self.sums_by_gaps.items(), without=identifiers),
            unsummed=self.unsummed | identifiers,
            costly=self.costly - identifiers,
        )

    def to_content(self) -> Content:
        return super().to_content() | {
            "sums": [{"gaps": sorted(gaps)} | sums.to_content() for gaps, sums in self.sums_by_gaps.items()],
            "costly": sorted(self.costly),
            "missing_targets": self.missing_targets,
            "quantile": self.quantile_fit,
        }

    @classmethod
    def from_content(cls, content: Content) -> Self:
        summary = summary_from(content["summary"])
        check_size(len(summary.ranges), count_levels(summary, NO_NAMES))
        sums_by_gaps = {frozenset(checked_names(part["gaps"])): RowSums.from_content(part) for part in content["sums"]}
        for gaps, sums in sums_by_gaps.items():
            _require_same_columns(summary, gaps, sums)

        quantile_fit = None
        if content["quantile"] is not None:
            coefficients, variance = content["quantile"]
            terms = sums_by_gaps[NO_NAMES].term_count
            quantile_fit = QuantileFit(checked_floats(coefficients, (terms,)), float(variance))
        costly = frozenset(checked_names(content["costly"]))
        return cls(summary, sums_by_gaps, summary.withheld, costly, int(content["missing_targets"]), quantile_fit)


def _added_by_gaps(parts: Iterable[tuple[Names, RowSums]], without: Names) -> dict[Names, RowSums]:
    """Rows that differ only in their gaps in the columns that they lose come together."""
    totals: dict[Names, RowSums] = {}
    for gaps, sums in parts:
        other_gaps = gaps - without
        narrowed = sums.without(without)
        totals[other_gaps] = totals[other_gaps].plus(narrowed) if other_gaps in totals else narrowed
    return totals


def _require_same_columns(summary: TableSummary, gaps: Names, sums: RowSums) -> None:
    has_numbers = set(sums.numbers) == summary.ranges.keys() - gaps
    has_categories = sums.levels.keys() == summary.categories.keys() - gaps
    require(has_numbers and has_categories, "the list of columns")
    require(all(len(states) <= len(summary.categories[name]) for name, states in sums.levels.items()), "a level")

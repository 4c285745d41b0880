"""Everything that a regression keeps of its training rows."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

from fastbayes_kernels.arrays import Floats

from ..base.contents import checked_floats, checked_names
from ..base.mergeable import Statistics
from ..base.model_files import Content, require
from ..base.summary_contents import summary_from
from ..errors import InputError, quote
from ..features.kinds import NUMBER, ColumnOptions
from ..features.privacy import find_identifiers
from ..features.summary import TableSummary
from .large_effects import add_sums, without_columns
from .limits import check_size, columns_not_to_sum, count_levels
from .options import GAP_RULES, GapRule
from .robust import RobustVariances
from .sums import RowSums

Names = frozenset[str]
NO_NAMES: Names = frozenset()


class QuantileFit(NamedTuple):
    """What a quantile fit has beyond the sums, which it cannot be computed from."""

    coefficients: Floats  # of all terms
    variance: float  # what stands in for the error's
    term_means: Floats  # by the rows' weights, whose squares the sums have


def empty_columns(summary: TableSummary) -> Names:
    return frozenset(name for name, gaps in summary.missing.items() if gaps == summary.rows)


@dataclass(frozen=True)
class RegressionStatistics(Statistics):
    """The summary is of all rows, and the sums are of those that count. A column without any value is in no sums."""

    sums: RowSums | None  # none without such a row
    unsummed: Names  # further columns that are not in the sums, for being identifiers or for having too many levels
    costly: Names  # columns for whose gaps rows were dropped
    missing_targets: int
    missing: GapRule
    log_target: bool
    quantile_fit: QuantileFit | None = None
    robust: RobustVariances | None = None

    def plus(self, other: Self) -> Self:
        self._check_can_add(other)
        summary = self.summary.plus(other.summary)
        unsummed = columns_not_to_sum(summary, len(summary.ranges), self.unsummed | other.unsummed)
        costly = self.costly | other.costly
        parts = []
        for part in (self, other):
            # All of a part's rows prove to have a gap if a column that was empty there has values elsewhere.
            gaps = empty_columns(part.summary) - empty_columns(summary) - unsummed
            if gaps and part.missing == "drop":
                costly |= gaps
            elif part.sums is not None:
                parts.append(without_columns(part.sums, unsummed))
        return type(self)(
            summary=summary,
            sums=add_sums(parts[0], parts[1], summary.names) if len(parts) == 2 else next(iter(parts), None),
            unsummed=unsummed,
            costly=costly,
            missing_targets=self.missing_targets + other.missing_targets,
            missing=self.missing if self.summary.missing else other.missing,
            log_target=self.log_target,
        )

    def _check_can_add(self, other: Self) -> None:
        if self.quantile_fit is not None or other.quantile_fit is not None:
            raise InputError("A quantile fit cannot be added to, since it depends on all rows at once. Fit again.")
        if self.robust is not None or other.robust is not None:
            raise InputError("Robust standard errors cannot be added to, since they need every residual. Fit again.")
        other.check_read_as(self.missing if self.summary.missing else other.missing, self.log_target)

    def check_read_as(self, missing: GapRule, log_target: bool) -> None:
        """The rule on gaps matters only if there were any."""
        if log_target != self.log_target:
            raise InputError("Rows that were learned with log_target and without it cannot be in one model. Fit again.")
        if self.summary.missing and missing != self.missing:
            raise InputError(
                f"Rows with gaps that were learned with missing={quote(self.missing)} cannot be in a model with "
                f"missing={quote(missing)}. Give all parts the same, or fit again."
            )

    @cached_property
    def identifiers(self) -> Names:
        return frozenset(find_identifiers(self.summary, NUMBER))

    def sums_in_use(self, term_means: Floats | None = None) -> RowSums | None:
        """Over the columns in use, with each number's mean in its gaps. By default the means are the model's own."""
        self.check_has_sums()
        if self.sums is None:
            return None
        sums = without_columns(self.sums, self.identifiers).without_unused_indicators()
        if not sums.fills:
            return sums
        if term_means is None:
            term_means = sums.term_means() if self.quantile_fit is None else self.quantile_fit.term_means
        return sums.filled_with(term_means)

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
        declared = self.summary.declared | (self.unsummed - identifiers)
        summary = replace(self.summary.without(identifiers), withheld=identifiers, declared=declared)
        return replace(self, summary=summary, sums=None)

    def without_identifiers(self, options: ColumnOptions) -> Self:
        private = super().without_identifiers(options)
        identifiers = private.summary.withheld
        return replace(
            private,
            sums=None if self.sums is None else without_columns(self.sums, identifiers),
            unsummed=self.unsummed | identifiers,
            costly=self.costly - identifiers,
        )

    def to_content(self) -> Content:
        return super().to_content() | {
            "sums": None if self.sums is None else self.sums.to_content(),
            "costly": sorted(self.costly),
            "missing_targets": self.missing_targets,
            "quantile": self.quantile_fit,
            "robust": self.robust,
        }

    @classmethod
    def from_content(cls, content: Content) -> Self:
        summary = summary_from(content["summary"])
        check_size(len(summary.ranges), count_levels(summary, NO_NAMES))
        sums = RowSums.from_content(content["sums"])
        _require_same_columns(summary, sums)
        options = content["options"]
        require(options["missing"] in GAP_RULES, "an option")
        terms = (sums.without_unused_indicators().term_count,)

        quantile_fit = None
        if content["quantile"] is not None:
            beta, variance, means = content["quantile"]
            quantile_fit = QuantileFit(checked_floats(beta, terms), float(variance), checked_floats(means, terms))
        robust = None
        if content["robust"] is not None:
            variances, clusters = content["robust"]
            require(variances.shape == terms and variances.dtype == float and not (variances < 0).any(), "an array")
            robust = RobustVariances(variances, int(clusters))
        return cls(
            summary=summary,
            sums=sums,
            unsummed=summary.withheld,
            costly=frozenset(checked_names(content["costly"])),
            missing_targets=int(content["missing_targets"]),
            missing=options["missing"],
            log_target=bool(options["log_target"]),
            quantile_fit=quantile_fit,
            robust=robust,
        )


def _require_same_columns(summary: TableSummary, sums: RowSums) -> None:
    """A column that had values only in rows without a target may be missing from the sums."""
    has_numbers = set(sums.numbers) <= summary.ranges.keys()
    has_categories = sums.levels.keys() <= summary.categories.keys()
    require(has_numbers and has_categories, "the list of columns")
    require(all(len(states) <= len(summary.categories[name]) for name, states in sums.levels.items()), "a level")

"""A regression's coefficients, with their uncertainty."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats

from .scorer import Fit
from .student import critical_value, two_sided_tail

_COLUMNS = ("coefficient", "stderr", "t", "p_value", "lower", "upper")


@dataclass(frozen=True)
class Summary:
    """Arrays follow `names`. A constant or collinear term has a coefficient of zero, and NaN for the rest."""

    names: list[str]
    coefficient: Floats
    stderr: Floats
    t: Floats
    p_value: Floats
    lower: Floats
    upper: Floats
    level: float  # of the intervals
    rows: int
    degrees_of_freedom: float
    residual_sd: float
    r_squared: float
    adjusted_r_squared: float
    references: list[str]  # the levels against which the others of their columns are measured
    left_out: dict[str, str]

    def table(self) -> pa.Table:
        return pa.table({"term": self.names} | {name: getattr(self, name) for name in _COLUMNS})

    def cells(self) -> list[list[str]]:
        """The table as text, with its header."""
        header = ["term", "coefficient", "standard error", "t", "p-value", f"{self.level * 100:g}% from", "to"]
        figures = zip(*(getattr(self, name) for name in _COLUMNS))
        forms = (".6g", ".4g", ".2f", ".2g", ".6g", ".6g")
        return [
            header,
            *(
                [name, *(format(x, form) if x == x else "-" for x, form in zip(own, forms))]
                for name, own in zip(self.names, figures)
            ),
        ]

    def notes(self) -> list[str]:
        lines = [
            f"R² {self.r_squared:.6g} (adjusted {self.adjusted_r_squared:.6g}), residual deviation "
            f"{self.residual_sd:.6g}, {self.rows:,} rows"
        ]
        lines += [f"Measured against: {', '.join(self.references)}"] * bool(self.references)
        return lines + [
            "Left out: " + ", ".join(f"{name} ({reason})" for name, reason in self.left_out.items())
        ] * bool(self.left_out)

    def __str__(self) -> str:
        widths = [max(map(len, column)) for column in zip(*self.cells())]
        lines = ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in self.cells()]
        return "\n".join([*lines, "", *self.notes()])

    __repr__ = __str__


def summarise(fit: Fit, level: float) -> Summary:
    solution, terms = fit.solution, [0] * fit.solution.intercept + fit.listed
    freedom, rows, coefficients = solution.freedom, solution.statistics.rows, fit.coefficients[terms]
    with np.errstate(all="ignore"):
        stderr = np.sqrt(fit.variance * solution.for_all_terms(solution.spread, np.nan))[terms]
        t, reach = coefficients / stderr, critical_value(level, freedom) * stderr
        unexplained = np.float64(fit.squared_error) / solution.total_squares
        per_freedom = 1 / freedom if freedom > 0 else np.nan
    return Summary(
        [fit.names[term] for term in terms],
        coefficients,
        stderr,
        t,
        np.array([two_sided_tail(own, freedom) for own in t.tolist()]),
        coefficients - reach,
        coefficients + reach,
        level,
        rows,
        freedom,
        float(np.sqrt(fit.squared_error * per_freedom)),
        float(1 - unexplained),
        float(1 - unexplained * (rows - solution.intercept) * per_freedom),
        [fit.names[term] for term in solution.references],
        fit.left_out,
    )

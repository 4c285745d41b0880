"""A regression's coefficients, with their uncertainty."""

import math
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats

from ..features.schema import Reason
from .parameters import RegressionParameters
from .student import critical_value, two_sided_tail

_FORMATS = {"coefficient": ".6g", "stderr": ".4g", "t": ".2f", "p_value": ".2g", "lower": ".6g", "upper": ".6g"}


@dataclass(frozen=True)
class Summary:
    """A regression's coefficients, with their uncertainty. It prints as a table.

    Attributes
    ----------
    names : list of str
        The terms, which the arrays follow.
    coefficient, stderr, t, p_value : array of shape (terms,)
        Each coefficient, its standard error, their ratio, and the two-sided test of whether it is zero. A constant or
        collinear term has a coefficient of zero, and NaN for the rest.
    lower, upper : array of shape (terms,)
        The ends of each coefficient's confidence interval.
    level : float
        The confidence level of the intervals.
    rows : int
        The rows that the model learned from.
    degrees_of_freedom : float
        Those of the residuals.
    residual_sd : float
        The estimated standard deviation of the errors, for a weight of one.
    r_squared, adjusted_r_squared : float
        The share of the target's variance that the fit explains, as it is and after allowing for the number of terms.
    references : list of str
        The levels against which the others of their columns are measured.
    left_out : dict
        The columns and levels without a coefficient, each with its reason.
    """

    names: list[str]
    coefficient: Floats
    stderr: Floats
    t: Floats
    p_value: Floats
    lower: Floats
    upper: Floats
    level: float
    rows: int
    degrees_of_freedom: float
    residual_sd: float
    r_squared: float
    adjusted_r_squared: float
    references: list[str]
    left_out: dict[str, Reason]

    def table(self) -> pa.Table:
        """An Arrow table with a row for each term."""
        return pa.table({"term": self.names} | {column: getattr(self, column) for column in _FORMATS})

    def cells(self) -> list[list[str]]:
        """The table as text, row by row, with its header first."""
        rows = [["term", "coefficient", "standard error", "t", "p-value", f"{self.level * 100:g}% from", "to"]]
        for term, name in enumerate(self.names):
            figures = [_write_figure(getattr(self, column)[term], form) for column, form in _FORMATS.items()]
            rows.append([name, *figures])
        return rows

    def notes(self) -> list[str]:
        """The lines that are printed under the table."""
        lines = [
            f"R² {self.r_squared:.6g} (adjusted {self.adjusted_r_squared:.6g}), residual deviation "
            f"{self.residual_sd:.6g}, {self.rows:,} rows"
        ]
        if self.references:
            lines.append("Measured against: " + ", ".join(self.references))
        if self.left_out:
            lines.append("Left out: " + ", ".join(f"{name} ({reason})" for name, reason in self.left_out.items()))
        return lines

    def __repr__(self) -> str:
        rows = self.cells()
        name_width, *widths = (max(map(len, column)) for column in zip(*rows))
        lines = ["  ".join([name.ljust(name_width), *map(str.rjust, figures, widths)]) for name, *figures in rows]
        return "\n".join([*lines, "", *self.notes()])


def _write_figure(figure: float, form: str) -> str:
    return "-" if math.isnan(figure) else format(figure, form)


def summarise(parameters: RegressionParameters, level: float) -> Summary:
    solution = parameters.solution
    terms = [0, *parameters.listed] if solution.has_intercept else parameters.listed
    coefficients = parameters.coefficients[terms]
    freedom = solution.degrees_of_freedom
    per_freedom = 1 / freedom if freedom > 0 else math.nan
    with np.errstate(all="ignore"):  # an exact fit has no error to divide by, and a constant target no variance
        variances = parameters.error_variance * solution.for_all_terms(solution.relative_variances, np.nan)
        stderr = np.sqrt(variances[terms])
        t = coefficients / stderr
        margins = critical_value(level, freedom) * stderr
        unexplained = np.float64(parameters.squared_error) / solution.total_squares
        adjusted = unexplained * (solution.rows - solution.has_intercept) * per_freedom
    return Summary(
        names=[parameters.term_names[term] for term in terms],
        coefficient=coefficients,
        stderr=stderr,
        t=t,
        p_value=np.array([two_sided_tail(ratio, freedom) for ratio in t.tolist()]),
        lower=coefficients - margins,
        upper=coefficients + margins,
        level=level,
        rows=solution.rows,
        degrees_of_freedom=freedom,
        residual_sd=math.sqrt(parameters.squared_error * per_freedom),
        r_squared=float(1 - unexplained),
        adjusted_r_squared=float(1 - adjusted),
        references=[parameters.term_names[term] for term in solution.references],
        left_out=dict(parameters.schema.left_out),
    )

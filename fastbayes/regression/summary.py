"""A regression's coefficients, with their uncertainty."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pyarrow as pa

from fastbayes_kernels.arrays import Floats

from ..features.schema import Reason
from .parameters import RegressionParameters
from .student import critical_value, two_sided_tail

_OVERFITTED = 0.1  # the loss of R² on new rows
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
    gcv_r_squared : float
        An estimate of R² on new rows, by generalised cross-validation. It is NaN if the fit has as many terms as rows.
    quantile : float or None
        The quantile that was fitted, if the loss is absolute.
    ridge : float
        The penalty, as it was given or chosen.
    stderr_kind : {"classical", "robust", "clustered"}
        How the standard errors were found.
    clusters : int
        For clustered standard errors, the number of clusters. The tests then have one degree of freedom less.
    log_target : bool
        Whether all of these figures are for the target's logarithm.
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
    gcv_r_squared: float
    quantile: float | None
    ridge: float
    stderr_kind: Literal["classical", "robust", "clustered"]
    clusters: int
    log_target: bool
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
            f"R² {_write_figure(self.r_squared, '.6g')} (adjusted {_write_figure(self.adjusted_r_squared, '.6g')}), "
            f"residual deviation {_write_figure(self.residual_sd, '.6g')}, {self.rows:,} rows",
            self._note_on_new_rows(),
        ]
        if self.quantile is not None:
            lines.append(f"The fit is of quantile {self.quantile:g}. R² measures squared error, which is not its loss.")
        if self.log_target:
            lines.append("These figures are for the target's logarithm. Predictions are on its own scale.")
        if self.ridge:
            lines.append(f"Ridge penalty: {self.ridge:.6g}. Standard errors leave out the bias that it brings.")
        if self.stderr_kind != "classical":
            in_clusters = f", and to dependence within {self.clusters:,} clusters" if self.clusters else ""
            lines.append(f"Standard errors are robust to unequal variances{in_clusters}.")
        if self.degrees_of_freedom > 0 and np.isnan(self.stderr[self.coefficient != 0]).any():
            lines.append(self._note_on_dashes())
        if self.references:
            lines.append("Measured against: " + ", ".join(self.references))
        if self.left_out:
            lines.append("Left out: " + ", ".join(f"{name} ({reason})" for name, reason in self.left_out.items()))
        return lines

    def _note_on_new_rows(self) -> str:
        if not self.degrees_of_freedom > 0:
            return "R² on new rows is unknown: with as many terms as rows, a fit can match any target."
        note = f"R² on new rows: about {self.gcv_r_squared:.3g}, by generalised cross-validation"
        if self.r_squared - self.gcv_r_squared > _OVERFITTED and not self.ridge:
            note += ". The fit has many terms for its rows: use fewer columns, or squared error with ridge set to auto."
        return note

    def _note_on_dashes(self) -> str:
        if self.quantile is not None and np.isnan(self.stderr).all():
            return "Standard errors are unknown: too few rows lie on one side of the fit, or most lie on it."
        return "A term has no standard error if it, or the level that it is measured against, lies in one cluster."

    def __repr__(self) -> str:
        rows = self.cells()
        name_width, *widths = (max(map(len, column)) for column in zip(*rows))
        lines = ["  ".join([name.ljust(name_width), *map(str.rjust, figures, widths)]) for name, *figures in rows]
        return "\n".join([*lines, "", *self.notes()])


def _write_figure(figure: float, form: str) -> str:
    return "-" if math.isnan(figure) else format(figure, form)


def _variances(parameters: RegressionParameters) -> Floats:
    """Of all terms' coefficients."""
    if parameters.robust is not None:
        return parameters.robust.variances
    solution = parameters.solution
    return parameters.error_variance * solution.for_all_terms(solution.relative_variances, np.nan)


def summarise(parameters: RegressionParameters, level: float) -> Summary:
    solution = parameters.solution
    terms = [0, *parameters.listed] if solution.has_intercept else parameters.listed
    coefficients = parameters.coefficients[terms]
    freedom = solution.degrees_of_freedom
    per_freedom = 1 / freedom if freedom > 0 else math.nan
    robust = parameters.robust
    clusters = 0 if robust is None else robust.clusters
    test_freedom = clusters - 1 if clusters else freedom
    with np.errstate(all="ignore"):  # an exact fit has no error to divide by, and a constant target no variance
        stderr = np.sqrt(_variances(parameters)[terms])
        t = coefficients / stderr
        margins = critical_value(level, test_freedom) * stderr
        unexplained = np.float64(parameters.squared_error) / solution.total_squares
        inflation = (solution.rows - solution.has_intercept) * per_freedom  # beside that of the mean alone
    return Summary(
        names=[parameters.term_names[term] for term in terms],
        coefficient=coefficients,
        stderr=stderr,
        t=t,
        p_value=np.array([two_sided_tail(ratio, test_freedom) for ratio in t.tolist()]),
        lower=coefficients - margins,
        upper=coefficients + margins,
        level=level,
        rows=solution.rows,
        degrees_of_freedom=freedom,
        residual_sd=math.sqrt(parameters.squared_error * per_freedom),
        r_squared=float(1 - unexplained),
        adjusted_r_squared=float(1 - unexplained * inflation),
        gcv_r_squared=float(1 - unexplained * inflation**2),
        quantile=parameters.quantile,
        ridge=solution.ridge,
        stderr_kind="classical" if robust is None else "clustered" if clusters else "robust",
        clusters=clusters,
        log_target=parameters.log_shift is not None,
        references=[parameters.term_names[term] for term in solution.references],
        left_out=dict(parameters.schema.left_out),
    )

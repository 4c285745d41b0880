"""The upper tail of the chi-squared distribution, by the regularised incomplete gamma function."""

import math

from ..compiling import expanded, kernel, subroutine

_FAR_BELOW = 40  # standard deviations under the mean, where the tail is 1 in every digit
_SERIES_TOLERANCE = 1e-16
_FRACTION_TOLERANCE = 1e-15
_MOST_STEPS = 10**6
_HUGE = 1e300


@expanded
def _series(shape: float, x: float) -> float:
    """The lower incomplete gamma function, over x^shape e^-x."""
    denominator = shape
    term = 1 / denominator
    total = term
    while term > total * _SERIES_TOLERANCE:
        denominator += 1
        term *= x / denominator
        total += term
    return total


@expanded
def _continued_fraction(shape: float, x: float) -> float:
    """The upper incomplete gamma function, over x^shape e^-x, by Lentz's method and in his letters."""
    b = x + 1 - shape
    c = _HUGE
    d = 1 / b
    fraction = d
    for step in range(1, _MOST_STEPS):
        a = -step * (step - shape)
        b += 2
        c = b + a / c
        d = 1 / (b + a * d)
        fraction *= c * d
        if abs(c * d - 1) < _FRACTION_TOLERANCE:
            break
    return fraction


@subroutine
def upper_tail(statistic: float, freedom: float) -> float:
    shape = freedom / 2
    x = statistic / 2
    if x <= 0 or shape <= 0 or x < shape - _FAR_BELOW * math.sqrt(shape):
        return 1.0
    factor = math.exp(shape * math.log(x) - x - math.lgamma(shape))
    if x < shape + 1:
        return max(0.0, 1 - factor * _series(shape, x))
    return factor * _continued_fraction(shape, x)


@kernel
def chi_squared_tail(statistic: float, freedom: float) -> float:
    """The probability of a statistic as large, with these degrees of freedom."""
    return upper_tail(statistic, freedom)

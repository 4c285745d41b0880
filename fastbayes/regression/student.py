"""Student's t distribution."""

import math

_NEARLY_NORMAL = 1e7  # degrees of freedom
_SMALLEST_T = 1e-150  # between these, its square is neither zero nor infinite
_LARGEST_T = 1e150
_MOST_TERMS = 10_000
_PRECISION = 1e-15
_BISECTIONS = 64


def two_sided_tail(t: float, freedom: float) -> float:
    """P(|T| > t), which is the regularised incomplete beta function I_x(a, b)."""
    if not freedom > 0 or math.isnan(t):
        return math.nan
    if freedom > _NEARLY_NORMAL or not _SMALLEST_T < abs(t) < _LARGEST_T:
        return math.erfc(abs(t) / math.sqrt(2))
    a = freedom / 2
    b = 0.5
    x = freedom / (freedom + t * t)
    complement = t * t / (freedom + t * t)  # 1 - x would lose its digits
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    front = math.exp(b * math.log(complement) - a * math.log1p(t * t / freedom) - log_beta)
    if x > (a + 1) / (a + b + 2):  # the fraction converges quickly only on one side of this
        return 1 - front * _beta_fraction(b, a, complement) / b
    return front * _beta_fraction(a, b, x) / a


def _beta_fraction(a: float, b: float, x: float) -> float:
    """The continued fraction of the incomplete beta function, by Lentz's method."""
    c = 1.0
    d = 1 / (1 - (a + b) * x / (a + 1))
    fraction = d
    for m in range(1, _MOST_TERMS):
        even = m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m))
        odd = -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1))
        for numerator in (even, odd):
            c = 1 + numerator / c
            d = 1 / (1 + numerator * d)
            fraction *= c * d
        if abs(c * d - 1) < _PRECISION:
            break
    return fraction


def critical_value(level: float, freedom: float) -> float:
    """The t within which |T| falls with this probability."""
    if not freedom > 0:
        return math.nan
    low = 1e-20
    high = 1e20
    for _ in range(_BISECTIONS):
        middle = math.sqrt(low * high)
        if two_sided_tail(middle, freedom) > 1 - level:
            low = middle
        else:
            high = middle
    return high

"""Student's t distribution."""

import math

_NEARLY_NORMAL = 1e7


def two_sided_tail(t: float, freedom: float) -> float:
    """P(|T| > t), as an incomplete beta function, by its continued fraction."""
    if not freedom > 0 or t != t:
        return math.nan
    if freedom > _NEARLY_NORMAL or not 1e-150 < abs(t) < 1e150:
        return math.erfc(abs(t) / math.sqrt(2))
    a, b, x, rest = freedom / 2, 0.5, freedom / (freedom + t * t), t * t / (freedom + t * t)
    front = math.exp(
        math.lgamma(a + b) - math.lgamma(a) - math.lgamma(b) - a * math.log1p(t * t / freedom) + b * math.log(rest)
    )
    if turned := x > (a + 1) / (a + b + 2):
        a, b, x = b, a, rest
    c, d = 1.0, 1 / (1 - (a + b) * x / (a + 1))
    fraction = d
    for m in range(1, 10_000):
        for term in (
            m * (b - m) * x / ((a + 2 * m - 1) * (a + 2 * m)),
            -(a + m) * (a + b + m) * x / ((a + 2 * m) * (a + 2 * m + 1)),
        ):
            c, d = 1 + term / c, 1 / (1 + term * d)
            fraction *= c * d
        if abs(c * d - 1) < 1e-15:
            break
    return 1 - front * fraction / a if turned else front * fraction / a


def critical_value(level: float, freedom: float) -> float:
    """The t within which |T| falls with this probability."""
    low, high = 1e-20, 1e20
    for _ in range(64):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if two_sided_tail(middle, freedom) > 1 - level else (low, middle)
    return high if freedom > 0 else math.nan

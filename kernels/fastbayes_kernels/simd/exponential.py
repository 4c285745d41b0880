"""The exponential of a vector, and the logistic function."""

from .chosen import implementation_of

_chosen = implementation_of("exponential")

exp = _chosen.exp
logistic_of_minus = _chosen.logistic_of_minus

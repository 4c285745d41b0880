"""The exponential of a vector, by NumPy. It may differ from the compiled one in the last bits."""

import numpy as np

from .vectors import PlainVector

_UNDERFLOW = -708.0


def exp(vector: PlainVector) -> PlainVector:
    """e to the power of each lane, for lanes up to 709. Below -708 it is zero; NaN stays."""
    return PlainVector(np.where(vector.lanes < _UNDERFLOW, 0.0, np.exp(vector.lanes)))


def logistic_of_minus(vector: PlainVector) -> PlainVector:
    """1 / (1 + e^x), for |x| up to 700."""
    return PlainVector(1 / (1 + np.exp(vector.lanes)))

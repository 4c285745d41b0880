"""A target that is fitted by its logarithm."""

import numpy as np

from fastbayes_kernels.arrays import Floats

from ..tables.batch import Batch
from ..tables.cells import to_floats


def log_targets(answers: Batch) -> Floats:
    """From the first column. A gap stays NaN."""
    y = to_floats(answers.numbers(0))
    if np.isinf(y).any():
        raise answers.refuse_infinity(0)
    if (y <= 0).any():
        raise answers.refuse(0, int((y <= 0).argmax()), "has no logarithm. A log target must be above zero")
    return np.log(y)


def exponentiate(logarithms: Floats) -> None:
    """In place. A row far outside the training range may give infinity."""
    with np.errstate(over="ignore"):
        np.exp(logarithms, out=logarithms)

"""What a grouping of the rows tells of their class."""

import numpy as np

from fastbayes_kernels.arrays import Floats


def information_in(counts: Floats) -> float:
    """The mutual information in nats, from counts as (groups, classes)."""
    if not counts.any():
        return 0.0
    joint = counts / counts.sum()
    independent = np.outer(joint.sum(axis=1), joint.sum(axis=0))
    occurs = joint > 0
    return max(float(joint[occurs] @ np.log(joint[occurs] / independent[occurs])), 0.0)

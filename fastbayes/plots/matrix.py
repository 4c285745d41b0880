"""A matrix of mutual information as a heat map."""

from collections.abc import Sequence

import numpy as np
lazy from matplotlib.figure import Figure

from fastbayes_kernels.arrays import Floats

from ..atomic_write import PathLike
from .figures import drawing, short

_MOST_LABELLED = 120


def draw_matrix(names: Sequence[str], values: Floats, path: PathLike | None) -> Figure:
    """The diagonal is left blank, since entropies would drown the rest."""
    off_diagonal = np.where(np.eye(len(names), dtype=bool), np.nan, values)
    side = 3 + 0.17 * min(len(names), _MOST_LABELLED)

    with drawing(path, figsize=(side + 1, side), layout="constrained") as figure:
        axes = figure.add_subplot(title="Mutual information")
        image = axes.imshow(off_diagonal, cmap="Blues", vmin=0)
        if len(names) <= _MOST_LABELLED:
            labels = [short(name, 24) for name in names]
            axes.set_xticks(range(len(names)), labels, rotation=90)
            axes.set_yticks(range(len(names)), labels)
        figure.colorbar(image, shrink=0.7, label="bits")
    return figure

"""How often what a classifier expects comes true."""

from collections.abc import Mapping, Sequence

lazy from matplotlib.figure import Figure

from ..atomic_write import PathLike
from .figures import BLUE, GREY, drawing, short


def draw_calibration(
    bands: Sequence[Mapping[str, float]], positive: object | None, log_loss: float, path: PathLike | None
) -> Figure:
    """Each band has its "rows", their mean "probability", and the "frequency" with which the event came true."""
    rows = [band["rows"] for band in bands]
    probabilities = [band["probability"] for band in bands]
    frequencies = [band["frequency"] for band in bands]
    event = "the predicted class" if positive is None else short(positive, 30)

    with drawing(path, figsize=(5, 5.8), layout="constrained") as figure:
        curve, counts = figure.subplots(2, sharex=True, height_ratios=[4, 1])
        curve.plot([0, 1], [0, 1], color=GREY, lw=0.8, ls="--")
        curve.plot(probabilities, frequencies, "o-", ms=4, color=BLUE)
        curve.set(title=f"Calibration (log loss {log_loss:.4f})", ylabel="share of rows that have it")
        counts.bar(probabilities, rows, width=0.03, color=BLUE)
        counts.set(xlabel=f"probability of {event}", ylabel="rows")
    return figure

"""How often what a classifier expects comes true."""

from typing import Any

from ..atomic_write import PathLike
from .figures import BLUE, GREY, drawing, short


def draw_calibration(bands: list[dict[str, float]], classes: list[Any], log_loss: float, path: PathLike | None) -> Any:
    rows, probability, frequency = ([band[key] for band in bands] for key in ("rows", "probability", "frequency"))
    event = short(classes[1], 30) if len(classes) == 2 else "the predicted class"
    with drawing(path, figsize=(5, 5.8), layout="constrained") as figure:
        curve, counts = figure.subplots(2, sharex=True, height_ratios=[4, 1])
        curve.plot([0, 1], [0, 1], color=GREY, lw=0.8, ls="--")
        curve.plot(probability, frequency, "o-", ms=4, color=BLUE)
        curve.set(title=f"Calibration (log loss {log_loss:.4f})", ylabel="share of rows that have it")
        counts.bar(probability, rows, 0.03, color=BLUE)
        counts.set(xlabel=f"probability of {event}", ylabel="rows")
    return figure

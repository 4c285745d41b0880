"""Measure any model."""

from typing import Any

from ..base.predictor import Predictor, check_predictor


def evaluate(
    model: Predictor, data: Any, y: Any = None, sample_weight: Any = None, *, unseen: str | None = None
) -> Any:
    """Measure a model on labelled rows. `y` is a column's name or an array; by default, the model's own target."""
    return check_predictor(model)._evaluate(data, y, sample_weight, unseen)

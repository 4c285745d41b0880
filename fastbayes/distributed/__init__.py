"""Fit and score on Dask and Spark DataFrames. Rows stay on the workers; only statistics and models travel."""

from .fitting import fit
from .scoring import score

__all__ = ["fit", "score"]

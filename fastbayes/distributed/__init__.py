"""Fit and score on Dask and Spark DataFrames. Rows stay on the workers; only statistics and models travel."""

from .jobs import fit, score

__all__ = ["fit", "score"]

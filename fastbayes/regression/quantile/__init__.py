"""Quantile regression, which needs all rows at once."""

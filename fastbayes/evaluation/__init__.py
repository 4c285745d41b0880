"""Measure a model on rows with known targets."""

"""Counts, histograms and moments by class."""

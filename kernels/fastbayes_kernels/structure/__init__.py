"""Counts, tests and scores for learning a network."""

"""Classifiers that learn a belief network."""

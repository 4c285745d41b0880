"""Classifiers' scores for rows."""

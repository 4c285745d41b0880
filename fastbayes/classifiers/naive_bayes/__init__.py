"""Naive Bayes on mixed columns."""

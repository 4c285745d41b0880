"""Classifiers whose log-odds are a sum of terms: naive Bayes, and the additive classifier."""

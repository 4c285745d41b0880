"""Classifiers whose log-odds are a sum of terms, one for each column. Naive Bayes is one."""

"""Fit a sum of looked-up terms for the conditional likelihood.

A term is a table over one to three axes, and an axis is a grouping of one column's values. Each class has a plane of
values, except that two classes share one plane, which holds their log-odds.
"""

"""Exact inference in belief networks."""

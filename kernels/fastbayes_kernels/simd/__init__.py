"""Vectors, raw memory and small pieces of arithmetic, on which the other kernels stand."""

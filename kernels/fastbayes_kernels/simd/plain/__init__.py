"""The operations in plain Python and NumPy, for kernels that are not compiled."""

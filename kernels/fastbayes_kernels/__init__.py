"""Numba kernels of fastbayes. They take arrays and numbers, and know no names, files or Arrow."""

"""Vectors, raw memory and small pieces of arithmetic, on which the other kernels stand.

Kernels import from `vectors`, `memory`, `bits` and `exponential`. Each operation there is written twice: in `llvm` for
compiled code, and in `plain` for `NUMBA_DISABLE_JIT=1`. The plain one is the easier to read, and says what it does.
"""

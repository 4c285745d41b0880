"""Run kernels as plain Python under `NUMBA_DISABLE_JIT=1`, so that a debugger or a coverage tool can enter them.

Numba's arithmetic is not Python's, nor quite NumPy's, and kernels rely on the difference. So an interpreted kernel is
handed numbers and arrays that behave as they do in compiled code. Every index is checked.
"""

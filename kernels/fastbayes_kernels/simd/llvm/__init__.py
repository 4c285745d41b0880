"""The operations as Numba intrinsics, which emit LLVM instructions in place of a call."""

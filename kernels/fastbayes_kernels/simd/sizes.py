"""The sizes of vectors."""

LANES = 8  # numbers in a vector
BYTE_LANES = 32  # bytes that `top_bits` and `select_bytes` take at once

"""Any source of rows as batches of columns that kernels can read, and sinks for the results."""

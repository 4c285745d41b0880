"""Statistics that add. Batches, threads, partial fits and merged models are all the same addition."""

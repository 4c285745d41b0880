"""Learn a network's graph from a table."""

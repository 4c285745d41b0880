"""Random numbers, and sampling from belief networks."""

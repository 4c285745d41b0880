"""Measure a user's own model or network, for `fastbayes bench`."""

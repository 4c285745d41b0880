"""Belief networks: graphs, file formats, exact inference and sampling."""

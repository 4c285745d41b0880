"""`python -m fastbayes`."""

from .cli import run

run()

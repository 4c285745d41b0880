"""`fastbayes compile`."""

import time

import click

from .output import tell
from .progress import stepping
lazy from ..compiling import compile_kernels


@click.command("compile")
def compile_ahead() -> None:
    """Compile the kernels now, so that later runs start at once. NUMBA_CACHE_DIR says where they are kept."""

    started = time.perf_counter()
    with stepping("Compiling") as step:
        compile_kernels(step)
    tell(f"The kernels are ready, after {time.perf_counter() - started:.1f} s.")

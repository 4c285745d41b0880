"""The most memory that this process has held."""

import contextlib
import sys
from pathlib import Path

_RESET_PEAK = "5"  # as /proc/self/clear_refs takes it


def reset_peak() -> None:
    """Only Linux allows it. Elsewhere the peak stays that since the start."""
    with contextlib.suppress(OSError):
        Path("/proc/self/clear_refs").write_text(_RESET_PEAK)


def peak_megabytes() -> float | None:
    """None where the system does not tell."""
    with contextlib.suppress(OSError):
        for line in Path("/proc/self/status").read_text().splitlines():
            if line.startswith("VmHWM:"):
                kilobytes = int(line.split()[1])
                return kilobytes / 2**10
    try:
        import resource
    except ImportError:
        return None
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / 2**20 if sys.platform == "darwin" else peak / 2**10  # macOS counts bytes, and others kilobytes

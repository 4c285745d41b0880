"""Make and save figures, without a window or pyplot's global state."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..atomic_write import PathLike, atomic_write
from ..errors import FastBayesError, InputError

BLUE, ORANGE, GREY, INK = "#4c78a8", "#f58518", "#9aa0a6", "#202124"
_FORMATS = (".svg", ".png", ".pdf")
_MOST_PIXELS = 8000  # along a side
# Users' text is never read as a formula, and it stays text in SVG.
_STYLE = {"text.parse_math": False, "text.usetex": False, "svg.fonttype": "none", "svg.hashsalt": "0", "font.size": 9}


def short(label: Any, most: int) -> str:
    text = "".join(character if character.isprintable() else " " for character in str(label))
    return text if len(text) <= most else text[: most - 1] + "…"


@contextmanager
def drawing(path: PathLike | None, **options: Any) -> Iterator[Any]:
    """Yield a figure, and save it if a path is given."""
    if path is not None and Path(path).suffix.lower() not in _FORMATS:
        raise InputError(f"Cannot tell the format of {path}. End its name with one of {', '.join(_FORMATS)}.")
    try:
        import matplotlib
        from matplotlib.figure import Figure
    except ImportError:
        raise FastBayesError("Pictures need matplotlib: pip install 'fastbayes[plots]'.") from None
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        yield (figure := Figure(facecolor="white", **options))
        if path is not None:
            with atomic_write(path) as temporary:
                dpi = min(130, _MOST_PIXELS / max(figure.get_size_inches()))
                figure.savefig(temporary, format=Path(path).suffix.lower()[1:], dpi=dpi)


def as_svg(figure: Any) -> str:
    import matplotlib

    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        figure.savefig(text := io.StringIO(), format="svg")
    return text.getvalue()

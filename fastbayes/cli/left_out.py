"""Say which columns a model does without, why, and how to keep one."""

from collections.abc import Mapping

from .output import tell

_WAYS_TO_KEEP = {
    "identifier": "To keep an identifier, give its kind when fitting: --kind NAME=number, or --kind NAME=categorical.",
    "collinear": "To keep a collinear column, fit with --ridge, or --ignore one that it follows from.",
}


def left_out_line(left_out: Mapping[str, str]) -> str:
    return "Columns left out: " + ", ".join(f"{name} ({reason})" for name, reason in left_out.items())


def ways_to_keep(left_out: Mapping[str, str]) -> list[str]:
    """A sentence for each reason that an option can overrule."""
    return [way for reason, way in _WAYS_TO_KEEP.items() if reason in left_out.values()]


def tell_left_out(left_out: Mapping[str, str]) -> None:
    if left_out:
        tell(left_out_line(left_out))
    for way in ways_to_keep(left_out):
        tell(way)

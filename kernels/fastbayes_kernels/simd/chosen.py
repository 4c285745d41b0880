"""The implementation in use: LLVM's instructions, or plain Python when nothing is compiled."""

from importlib import import_module
from typing import Any

from ..compiling import INTERPRETED


def implementation_of(module: str) -> Any:
    folder = "plain" if INTERPRETED else "llvm"
    return import_module(f".{folder}.{module}", __package__)

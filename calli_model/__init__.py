"""Calli writes Chinese brush calligraphy. Names are imported on first use, because torch takes seconds to load."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .errors import CalliError

if TYPE_CHECKING:
    from .glyph import Glyph
    from .pipeline import CalliPipeline
    from .text.char_index import CharIndex

__all__ = ["CalliError", "CalliPipeline", "CharIndex", "Glyph"]
_MODULES = {"CalliPipeline": ".pipeline", "CharIndex": ".text.char_index", "Glyph": ".glyph"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_MODULES[name], __name__), name)

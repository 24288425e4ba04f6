"""Rasterize characters of a font file."""

import io
from pathlib import Path

import numpy as np
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from ..errors import CalliError
from ..messages import translate
from ..types import Array

_CANVAS_SIZE, _EM_SIZE = 320, 270  # px; dense characters keep their gaps at this size, and long strokes are not clipped


class FontFile:
    """A TrueType, OpenType, WOFF or WOFF2 font, or the first font of a collection."""

    def __init__(self, path: Path, content: bytes | None = None) -> None:
        """`content` replaces the file's bytes, for a font within an archive."""
        self.name = path.name
        try:
            file = io.BytesIO(path.read_bytes() if content is None else content)
            self.chars = frozenset(map(chr, TTFont(file, fontNumber=0, lazy=True).getBestCmap() or ()))
            file.seek(0)
            self._font = ImageFont.truetype(file, _EM_SIZE, layout_engine=ImageFont.Layout.BASIC)
        except MemoryError:
            raise
        except Exception as error:  # fontTools passes on the errors of struct, zlib and brotli for a damaged file
            raise CalliError(
                translate(
                    "{path} is missing, or is not a font that can be read. Give a TTF, OTF, WOFF or WOFF2 file.",
                    path=path,
                )
            ) from error

    def render_char(self, char: str) -> Array | None:
        """A square boolean mask. None if the font lacks `char` or, as many fonts do, maps it to a blank glyph."""
        if char not in self.chars:
            return None
        image = Image.new("L", (_CANVAS_SIZE, _CANVAS_SIZE))
        origin = (_CANVAS_SIZE / 2, _CANVAS_SIZE / 2 + 0.38 * _EM_SIZE)
        ImageDraw.Draw(image).text(origin, char, 255, self._font, anchor="ms")
        mask = np.asarray(image) > 127
        return mask if mask.any() else None

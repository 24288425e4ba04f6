"""Corrupt clean glyphs as scans and photographs do, to measure how well skeleton extraction withstands each."""

import io
from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image, ImageDraw

from calli_model.imaging.image_io import open_image
from calli_model.rendering.colors import Color
from calli_model.rendering.noise import generate_fractal_noise, generate_noise
from calli_model.skeleton.skeletonize import skeletonize
from calli_model.skeleton.strokes import compute_distance_transform
from calli_model.types import Array

_SIZE = 512
_TOLERANCE = 5  # px at 512
_BLACK, _WHITE, _RED = (20, 20, 20), (250, 248, 242), (205, 50, 45)
_CROSS = [
    (8, 8, 504, 8),
    (8, 504, 504, 504),
    (8, 8, 8, 504),
    (504, 8, 504, 504),
    (8, 256, 504, 256),
    (256, 8, 256, 504),
]
_STAR = [*_CROSS, (8, 8, 504, 504), (8, 504, 504, 8)]


def _composite(
    glyph: Image.Image,
    background: Color | Image.Image,
    ink: Color = _BLACK,
    grain: float = 3,
    light: Array | float = 1.0,
) -> Image.Image:
    canvas = background if isinstance(background, Image.Image) else Image.new("RGB", glyph.size, background)
    values = np.asarray(Image.composite(canvas, Image.new("RGB", glyph.size, ink), glyph), np.float32)
    rng, shape = np.random.default_rng(0), (_SIZE, _SIZE)
    texture = grain * (generate_noise(shape, 2, rng) + generate_fractal_noise(shape, 120, rng))
    return Image.fromarray((values * np.asarray(light)[..., None] + texture[..., None]).clip(0, 255).astype(np.uint8))


def _draw_lines(lines: list[tuple[int, int, int, int]], color: Color, width: int = 3) -> Image.Image:
    canvas = Image.new("RGB", (_SIZE, _SIZE), _WHITE)
    for line in lines:
        ImageDraw.Draw(canvas).line(line, color, width)
    return canvas


def _add_speckle(glyph: Image.Image) -> Image.Image:
    values = np.array(glyph)
    for x, y, radius in np.random.default_rng(0).integers((0, 0, 1), (_SIZE, _SIZE, 4), (150, 3)).tolist():
        cv2.circle(values, (x, y), radius, 0, -1)
    return Image.fromarray(values)


def _reencode(image: Image.Image, format: str, **options: object) -> Image.Image:
    image.save(file := io.BytesIO(), format, **options)
    return open_image(file)


def _rotate_with_exif(glyph: Image.Image) -> Image.Image:
    exif = Image.Exif()
    exif[0x0112] = 6  # Orientation: turn a quarter clockwise to view
    return _reencode(_composite(glyph, _WHITE).transpose(Image.Transpose.ROTATE_90), "JPEG", exif=exif, quality=70)


def _make_transparent(glyph: Image.Image, ink: Color) -> Image.Image:
    image = Image.new("RGBA", glyph.size, ink)
    image.putalpha(glyph.point(lambda value: 255 - value))
    return image


_Y, _X = np.mgrid[:_SIZE, :_SIZE] / _SIZE
_SEAL = [(330, y, 490, y) for y in range(330, 491, 40)] + [(x, 330, x, 490) for x in (330, 410, 490)]
CORRUPTIONS: dict[str, Callable[[Image.Image], Image.Image]] = {
    "rubbing": lambda glyph: _composite(glyph, (40, 38, 40), (215, 208, 190), 12),
    "red ink": lambda glyph: _composite(glyph, _WHITE, _RED),
    "gold on red": lambda glyph: _composite(glyph, (185, 28, 30), (228, 186, 80)),
    "black on red": lambda glyph: _composite(glyph, (185, 28, 30)),
    "aged paper": lambda glyph: _composite(glyph, (186, 150, 98), (60, 48, 38), 9),
    "uneven light": lambda glyph: _composite(glyph, _WHITE, light=1 - 0.45 * _X - 0.2 * _Y),
    "shadow": lambda glyph: _composite(glyph, _WHITE, light=1 - 0.5 * np.clip((_X + 0.4 * _Y - 0.7) * 12, 0, 1)),
    "EXIF rotation, JPEG": _rotate_with_exif,
    "WebP": lambda glyph: _reencode(_composite(glyph, _WHITE), "WEBP"),
    "GIF": lambda glyph: _reencode(_composite(glyph, _WHITE), "GIF"),
    "1-bit BMP": lambda glyph: _reencode(glyph.convert("1", dither=Image.Dither.NONE), "BMP"),
    "16-bit TIFF": lambda glyph: _reencode(Image.fromarray(np.asarray(glyph).astype(np.uint16) * 200 + 4000), "TIFF"),
    "CMYK": lambda glyph: _reencode(_composite(glyph, _WHITE).convert("CMYK"), "JPEG"),
    "transparent": lambda glyph: _make_transparent(glyph, (0, 0, 0)),
    "white on transparent": lambda glyph: _make_transparent(glyph, (255, 255, 255)),
    "red 田字格": lambda glyph: _composite(glyph, _draw_lines(_CROSS, _RED)),
    "red 米字格": lambda glyph: _composite(glyph, _draw_lines(_STAR, _RED)),
    "green 米字格, blue ink": lambda glyph: _composite(glyph, _draw_lines(_STAR, (110, 190, 130)), (25, 35, 110)),
    "black 米字格": lambda glyph: _composite(glyph, _draw_lines(_STAR, _BLACK, 2)),
    "column rules": lambda glyph: _composite(
        glyph, _draw_lines([(10, 0, 12, 512), (500, 0, 502, 512)], (50, 45, 40), 4)
    ),
    "collector's seal": lambda glyph: _composite(glyph, _draw_lines(_SEAL, _RED, 9)),
    "speckle": _add_speckle,
    "32 px": lambda glyph: glyph.resize((32, 32), Image.Resampling.LANCZOS),
    "12 megapixels": lambda glyph: glyph.resize((3464, 3464)),
}


def compute_skeleton_f1(glyph: Image.Image, name: str) -> float:
    """Return the F1 score between the skeletons of a clean 512 px "L" `glyph` and of its corruption `name`."""
    clean, corrupted = (np.asarray(skeletonize(image)) < 128 for image in (glyph, CORRUPTIONS[name](glyph)))
    recall, precision = (
        (compute_distance_transform(a)[b] <= _TOLERANCE).mean() for a, b in ((corrupted, clean), (clean, corrupted))
    )
    return float(2 * recall * precision / max(recall + precision, 1e-9))

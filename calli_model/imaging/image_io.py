"""Decode image files and convert images to opaque RGB."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path, PurePath
from typing import IO

import numpy as np
from PIL import Image, ImageFilter, ImageOps, ImageSequence

from ..errors import CalliError
from ..messages import translate
from ..types import Array

MAX_PIXELS = 80_000_000
MAX_PAGES = 1000
_SUFFIXES_BY_FORMAT = {
    "PNG": ".png",
    "JPEG": ".jpg .jpeg .jpe .jfif .mpo",
    "WEBP": ".webp",
    "GIF": ".gif",
    "TIFF": ".tif .tiff",
    "BMP": ".bmp .dib",
    "JPEG2000": ".jp2",
    "PPM": ".pbm .pgm .ppm .pnm",
    "AVIF": ".avif",
    "HEIF": ".heic .heif .hif",
}
SUFFIXES = {".pdf", *" ".join(_SUFFIXES_BY_FORMAT.values()).split()}
_MIN_SIZE = 100  # px; a smaller image is enlarged, as its strokes and gaps are barely a pixel wide
_VECTOR_PDF_SCALE = 200 / 72  # px per point, for a PDF page that is not a scan
_TIFF_SUBFILE_TYPE = 254  # bit 0 of this tag marks a thumbnail


def check_size(width: int, height: int, name: str = "") -> None:
    if not 0 < width * height <= MAX_PIXELS:
        raise CalliError(
            translate(
                "{name} is {width} x {height} pixels, and the limit is {limit} megapixels. Resize it.",
                name=name or translate("The image"),
                width=width,
                height=height,
                limit=MAX_PIXELS // 10**6,
            )
        )


@cache
def _register_plugins() -> None:
    from pi_heif import register_heif_opener

    register_heif_opener()


def _check_page_count(page_count: int, name: str) -> None:
    if page_count > MAX_PAGES:
        raise CalliError(translate("{name} has more than {limit} pages. Split it.", name=name, limit=MAX_PAGES))


def _iterate_pdf_pages(file: Path | IO[bytes], name: str) -> Iterator[Image.Image]:
    import pypdfium2

    with pypdfium2.PdfDocument(file) as document:
        _check_page_count(len(document), name)
        for page in document:
            width, height = page.get_size()
            # A scanned page is rendered with as many pixels as its scan has.
            scans = page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])
            pixel_count = max((np.prod(scan.get_px_size()) for scan in scans), default=0)
            scale = (pixel_count / (width * height)) ** 0.5
            scale = min(max(scale, _VECTOR_PDF_SCALE), (0.98 * MAX_PIXELS / (width * height)) ** 0.5)
            yield page.render(scale).to_pil()


def _iterate_raster_pages(file: Path | IO[bytes], name: str) -> Iterator[Image.Image]:
    _register_plugins()
    with Image.open(file, formats=list(_SUFFIXES_BY_FORMAT)) as image:
        # The further frames of other formats are animation, depth maps or previews.
        for index, frame in enumerate(ImageSequence.Iterator(image) if image.format == "TIFF" else [image]):
            _check_page_count(index + 1, name)
            if index == 0 or not frame.getexif().get(_TIFF_SUBFILE_TYPE, 0) & 1:
                check_size(*frame.size, name)
                yield ImageOps.exif_transpose(frame)


def iterate_pages(file: Path | IO[bytes], name: str | None = None) -> Iterator[Image.Image]:
    """Every page of a TIFF or PDF, or the one image of another file, upright. `name` is the file's name."""
    name = name or str(file)
    try:
        yield from (_iterate_pdf_pages if name.lower().endswith(".pdf") else _iterate_raster_pages)(file, name)
    except FileNotFoundError as error:
        raise CalliError(translate("{name} does not exist. Check the path.", name=name)) from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, Image.DecompressionBombError) as error:
        raise CalliError(
            translate("{name} is damaged, too large or not an image. Save it again as PNG or JPEG.", name=name)
        ) from error


def open_image(file: Path | IO[bytes], name: str | None = None) -> Image.Image:
    """Decode a file that holds one image. `name` is the file's name."""
    pages = list(islice(iterate_pages(file, name), 2))
    if len(pages) != 1:
        raise CalliError(
            translate("{name} has several pages, and one image is needed here. Save one page.", name=name or file)
        )
    return pages[0]


def sort_file_names(names: Iterable[str]) -> list[str]:
    """Relative POSIX paths in a file manager's order (2 before 10), without hidden and system files."""
    from natsort import natsorted, ns

    def is_hidden(part: str) -> bool:
        return part.startswith((".", "__MACOSX", "~$")) or part.lower() in ("thumbs.db", "desktop.ini")

    visible = sorted(name for name in names if not any(map(is_hidden, name.split("/"))))
    return natsorted(visible, alg=ns.PATH | ns.IGNORECASE | ns.COMPATIBILITYNORMALIZE)


def format_skipped_files(names: Sequence[str]) -> list[str]:
    """One warning that names the files which are not images, or none if `names` is empty."""
    return [translate("Left out, as not images: {names}.", names=", ".join(names))] if names else []


def list_image_files(paths: Iterable[Path]) -> tuple[list[Path], list[str]]:
    """`paths` with each directory replaced by its images in numeric order, and warnings about its other files."""
    files, skipped = [], []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        names = sort_file_names(file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file())
        images = [path / name for name in names if PurePath(name).suffix.lower() in SUFFIXES]
        if not images:
            raise CalliError(translate("{path} holds no images.", path=path))
        files += images
        skipped += [name for name in names if PurePath(name).suffix.lower() not in SUFFIXES]
    return files, format_skipped_files(skipped)


def convert_to_rgb(image: Image.Image, max_size: int | None = None) -> Image.Image:
    """An upright, opaque "RGB" image of at most `max_size` px on a side."""
    check_size(*image.size)
    if image.getexif():
        image = ImageOps.exif_transpose(image)
    if image.mode.startswith("I") or image.mode == "F":
        values = np.asarray(image, np.float32)  # Pillow's own conversion clips these modes to white
        image = Image.fromarray(np.rint(values.clip(0) * (255 / values.max(initial=1))).astype(np.uint8))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    image = image if image.mode == mode else image.convert(mode)
    if max_size and not _MIN_SIZE <= max(image.size) <= max_size:
        scale = (max_size if max(image.size) > max_size else 256) / max(image.size)
        size = (max(round(image.width * scale), 1), max(round(image.height * scale), 1))
        image = image.resize(size, Image.Resampling.BOX if scale < 1 else Image.Resampling.LANCZOS, reducing_gap=2)
        if scale > 4:  # at that size the gaps between strokes are only shades of gray
            image = image.filter(ImageFilter.UnsharpMask(0.45 * scale, 400, 0))
    return _flatten_alpha(image) if mode == "RGBA" else image


def convert_to_rgb_array(image: Image.Image, max_size: int) -> Array:
    """`convert_to_rgb` as (H, W, 3) float32 from 0 to 1."""
    return np.asarray(convert_to_rgb(image, max_size), np.float32) / 255


def _flatten_alpha(image: Image.Image) -> Image.Image:
    """Composite an "RGBA" image over a background that contrasts with its ink."""
    alpha = image.getchannel("A")
    alpha_values = np.asarray(alpha)
    is_opaque = alpha_values > alpha_values.max() // 2
    background = (255, 255, 255)
    if is_opaque.any() and not is_opaque.all():
        max_alpha = int(alpha_values.max())
        alpha = alpha.point(lambda value: min(value * 255 // max_alpha, 255))
        colors = np.asarray(image)[is_opaque][:: np.count_nonzero(is_opaque) // 500_000 + 1, :3]
        if colors.std(0).max() < 20:  # one color on transparency: the alpha channel is the ink, even if it is white
            return ImageOps.invert(alpha).convert("RGB")
        if np.count_nonzero(is_opaque) > 0.62 * is_opaque.any(0).sum() * is_opaque.any(1).sum():
            background = tuple(np.median(colors, 0).astype(int).tolist())  # a cutout with its own background
        elif colors.mean() > 191:
            background = (0, 0, 0)
    flattened = Image.new("RGB", image.size, background)
    flattened.paste(image, mask=alpha)
    return flattened


def apply_mask(image: Image.Image, mask: Array) -> Image.Image:
    """Add an (H, W) `mask` from 0 to 1 as alpha. Either polarity works: the side at the border is transparent."""
    if np.ptp(mask) < 0.02:  # ComfyUI gives a constant mask with every image that has no transparency
        return image
    border = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
    # Relative to the mask's own range, as a translucent image's mask spans only part of 0 to 1.
    is_inverted = (border.mean() + mask.mean() - 2 * mask.min()) / np.ptp(mask) > 0.9
    alpha = 1 - mask if is_inverted else mask
    masked = image.convert("RGBA")
    masked.putalpha(Image.fromarray(np.rint(alpha.clip(0, 1) * 255).astype(np.uint8)).resize(image.size))
    return masked

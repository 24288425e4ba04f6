"""Pieces as a PDF with vector ink, at their physical size."""

import io
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from reportlab import rl_config
from reportlab.lib.units import mm as POINTS_PER_MM
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas
from reportlab.pdfgen.pathobject import PDFPathObject

from ..errors import CalliError
from ..messages import translate
from ..piece.geometry import Bounds, Piece, Placement
from ..progress import ProgressCallback
from ..rendering.colors import Color
from ..types import Array
from .frame import CROP_MARK_WIDTH_MM, Frame, share_scale
from .imposition import Imposition
from .options import OutputOptions
from .outlines import Curves, select_resolution, trace_ink_layers
from .page_size import MAX_SIDE_MM
from .palette import Palette
from .vector import encode_paper_jpeg, get_paper_polygons, get_piece_text

_FORM_UNITS = 10_000  # in a canvas; a form's coordinates are integers
_MAX_TITLE_LENGTH = 64


def build_pdf(
    pieces: Piece | Sequence[Piece], options: OutputOptions | None = None, progress: ProgressCallback | None = None
) -> bytes:
    """One page for each piece, or with `options.sheet_size`, as many pieces as fit on each sheet."""
    pieces, options = share_scale(pieces, options)
    check_pdf_size(pieces, options)
    writer = _PdfWriter(options, sum(len(piece.marks) for piece in pieces), progress)
    writer.canvas.setTitle(get_piece_text(pieces[0])[:_MAX_TITLE_LENGTH])
    if options.sheet_size:
        writer.add_sheets(pieces)
    else:
        for piece in pieces:
            writer.add_page(piece)
    return bytes(writer.canvas.getpdfdata())


def check_pdf_size(pieces: Sequence[Piece], options: OutputOptions) -> None:
    """Raise `CalliError` if a page is too large for a PDF, or for the sheet that it is imposed on."""
    if options.sheet_size:
        _create_imposition(pieces, options)
    width, height = max((Frame.create(piece, options).size_mm for piece in pieces), key=max)
    if max(width, height) > MAX_SIDE_MM:
        raise CalliError(
            translate(
                "The page would be {width:.0f} x {height:.0f} mm, and a PDF's limit is {maximum} mm a side. "
                "Give a smaller page size or character size.",
                width=width,
                height=height,
                maximum=MAX_SIDE_MM,
            )
        )


def _create_imposition(pieces: Sequence[Piece], options: OutputOptions) -> Imposition:
    """The arrangement of `pieces`, which must be of one size, on sheets of `options.sheet_size`."""
    frames = [Frame.create(piece, replace(options, print_bleed=0, crop_marks=False)) for piece in pieces]
    sizes = sorted({frame.size_mm for frame in frames})
    if len(sizes) > 1:
        raise CalliError(
            translate(
                "Pages that share a sheet must be of one size, and these are {sizes} mm. Remove the sheet size.",
                sizes=", ".join(f"{width:.0f} x {height:.0f}" for width, height in sizes[:3]),
            )
        )
    return Imposition.create(sizes[0], options.sheet_size, options.print_bleed)


class _PdfWriter:
    def __init__(self, options: OutputOptions, mark_count: int, progress: ProgressCallback | None) -> None:
        self.options, self.palette = options, Palette.create(options.paper or "transparent", options.ink)
        self.mark_count, self.drawn_count, self.progress = mark_count, 0, progress
        self.ink_forms: dict[tuple[int, int], list[tuple[str, float]]] = {}  # by item id and resolution
        self.paper_images: dict[Bounds, ImageReader] = {}
        # ReportLab's default initial font is listed as not embedded, which fails a print shop's preflight.
        # A TrueType font that is never used is not listed at all.
        pdfmetrics.registerFont(TTFont("Vera", "Vera.ttf"))
        rl_config.useA85 = 0  # binary streams are smaller, and ReportLab's ASCII85 encoder is slow
        self.canvas = Canvas(io.BytesIO(), initialFontName="Vera", pageCompression=1, pdfVersion=(1, 4))
        self.canvas.setCreator("Calli")
        self.canvas.setAuthor("")
        self.canvas.setSubject("")
        self.canvas.setViewerPreference("PrintScaling", "None")

    def add_page(self, piece: Piece) -> None:
        frame = Frame.create(piece, self.options)
        self._begin_page(*frame.size_mm)
        points_per_pixel = POINTS_PER_MM / frame.pixels_per_mm
        self.canvas.setTrimBox([value * points_per_pixel for value in frame.trim_bounds])
        self.canvas.setBleedBox([value * points_per_pixel for value in frame.bleed_bounds])
        self._draw_piece(piece, frame, 0, 0)
        self._draw_crop_marks(frame.get_crop_marks() / frame.pixels_per_mm)
        self.canvas.showPage()

    def add_sheets(self, pieces: Sequence[Piece]) -> None:
        imposition = _create_imposition(pieces, self.options)
        positions, bleed = imposition.positions, self.options.print_bleed
        for start in range(0, len(pieces), len(positions)):
            self._begin_page(*imposition.sheet_size)
            for piece, (left, top) in zip(pieces[start : start + len(positions)], positions, strict=False):
                frame = Frame.create(piece, replace(self.options, crop_marks=False))
                self._draw_piece(piece, frame, left - bleed, top - bleed)
            self._draw_crop_marks(imposition.get_crop_marks())
            self.canvas.showPage()

    def _begin_page(self, width: float, height: float) -> None:
        """Start a page whose coordinates are in mm, with y down."""
        self.canvas.setPageSize((width * POINTS_PER_MM, height * POINTS_PER_MM))
        self.canvas.transform(POINTS_PER_MM, 0, 0, -POINTS_PER_MM, 0, height * POINTS_PER_MM)

    def _draw_crop_marks(self, segments: Array) -> None:
        for segment in segments:
            self._draw_polyline(segment, (0, 0, 0), CROP_MARK_WIDTH_MM)

    def _draw_piece(self, piece: Piece, frame: Frame, left: float, top: float) -> None:
        """Draw the whole frame, with its top left at (`left`, `top`) mm."""
        self.canvas.saveState()
        self.canvas.transform(1 / frame.pixels_per_mm, 0, 0, 1 / frame.pixels_per_mm, left, top)
        self._draw_paper(piece, frame)
        for rule in piece.rules:
            points, color = frame.transform_points(rule.points), self.palette.get_rule_color(rule)
            self._draw_polyline(points, color, rule.width * frame.scale, rule.dash * frame.scale)
        for mark in piece.marks:
            self._draw_mark(mark, frame)
            self.drawn_count += 1
            if self.progress:
                self.progress(self.drawn_count, self.mark_count)
        self.canvas.restoreState()

    def _draw_paper(self, piece: Piece, frame: Frame) -> None:
        paper, canvas = self.palette.paper, self.canvas
        if paper.color is None:
            return
        path = self._create_path(get_paper_polygons(piece, frame), is_closed=True)
        canvas.saveState()
        if paper.is_textured:
            left, top, right, bottom = bounds = frame.bleed_bounds
            if bounds not in self.paper_images:
                self.paper_images[bounds] = ImageReader(io.BytesIO(encode_paper_jpeg(paper, frame)))
            canvas.clipPath(path, stroke=0)
            canvas.transform(right - left, 0, 0, top - bottom, left, bottom)
            canvas.drawImage(self.paper_images[bounds], 0, 0, 1, 1)
        else:
            self._set_color(paper.color)
            canvas.drawPath(path, stroke=0, fill=1)
        canvas.restoreState()

    def _draw_polyline(self, points: Array, color: Color, width: float, dash: float = 0) -> None:
        self._set_color(color)
        self.canvas.setLineWidth(width)
        self.canvas.setLineCap(2)
        self.canvas.setDash([dash, dash] if dash else [])
        self.canvas.drawPath(self._create_path([points], is_closed=False))

    def _draw_mark(self, mark: Placement, frame: Frame) -> None:
        """An item is traced once and stored as a form, however many times it is placed."""
        resolution = select_resolution(mark.scale * frame.scale)
        if (key := (id(mark.item), resolution)) not in self.ink_forms:
            layers = [layer for layer in trace_ink_layers(mark.item, self.options.texture, resolution) if layer.curves]
            names = [f"ink{len(self.ink_forms)}_{index}" for index in range(len(layers))]
            self.ink_forms[key] = [
                (self._add_form(name, layer.curves), layer.opacity) for name, layer in zip(names, layers, strict=True)
            ]
        self.canvas.saveState()
        self.canvas.transform(*frame.get_matrix(mark).T.ravel().tolist())
        self.canvas.scale(1 / _FORM_UNITS, 1 / _FORM_UNITS)
        self._set_color(self.palette.get_pigment(mark).color)
        for name, opacity in self.ink_forms[key]:
            self.canvas.setFillAlpha(round(opacity * mark.opacity, 2))
            self.canvas.doForm(name)
        self.canvas.restoreState()

    def _add_form(self, name: str, curves: Curves) -> str:
        points = np.concatenate(curves) * _FORM_UNITS
        self.canvas.beginForm(name, *(points.min(0) - 100).tolist(), *(points.max(0) + 100).tolist())
        for curve in curves:
            # Each control point gives a quadratic segment between the midpoints of its edges. PDF has only cubics.
            controls = curve * _FORM_UNITS
            ends = (controls + np.roll(controls, -1, 0)) / 2
            cubics = np.hstack([(np.roll(ends, 1, 0) + 2 * controls) / 3, (ends + 2 * controls) / 3, ends])
            segments = np.rint(cubics).astype(int).tolist()
            # ReportLab's path object formats numbers too slowly for a long text.
            operators = " ".join("{} {} {} {} {} {} c".format(*segment) for segment in segments)
            self.canvas.addLiteral("{} {} m {} h".format(*segments[-1][4:], operators))
        self.canvas.addLiteral("f")  # fill by the nonzero winding rule
        self.canvas.endForm()
        return name

    def _create_path(self, polylines: Sequence[Array], is_closed: bool) -> PDFPathObject:
        path = self.canvas.beginPath()
        for points in polylines:
            path.moveTo(*points[0].tolist())
            for point in points[1:].tolist():
                path.lineTo(*point)
            if is_closed:
                path.close()
        return path

    def _set_color(self, color: Color) -> None:
        """Neutral colors are written as gray, which a press prints with the black plate alone."""
        red, green, blue = (value / 255 for value in color)
        if red == green == blue:
            self.canvas.setFillGray(red)
            self.canvas.setStrokeGray(red)
        else:
            self.canvas.setFillColorRGB(red, green, blue)
            self.canvas.setStrokeColorRGB(red, green, blue)

"""A glyph or a piece as SVG."""

import base64
from xml.etree import ElementTree

from fontTools.pens.svgPathPen import SVGPathPen

from ..glyph import Glyph
from ..piece.geometry import Piece, Placement
from ..rendering.colors import Color
from ..rendering.ink_settings import AUTO, InkSettings
from ..rendering.papers import Paper
from ..types import Array
from .frame import CROP_MARK_WIDTH_MM, Frame
from .options import OutputOptions
from .outlines import DEFAULT_RESOLUTION, draw_outlines, select_resolution, trace_ink_layers
from .palette import Palette
from .vector import encode_paper_jpeg, get_paper_polygons, get_piece_text


def _format_color(color: Color) -> str:
    return "#{:02x}{:02x}{:02x}".format(*color)


def _format_number(value: float) -> str:
    return f"{round(value, 2):.10g}"


def _format_points(points: Array) -> str:
    return " ".join(f"{_format_number(x)},{_format_number(y)}" for x, y in points)


def build_piece_svg(piece: Piece, options: OutputOptions | None = None) -> bytes:
    """One path for each glyph and seal. A named paper gives its plain color, and a user's image is embedded.

    The size is in mm if it was given in physical terms, and otherwise in pixels.
    """
    options = options or OutputOptions()
    frame, palette = Frame.create(piece, options), Palette.create(options.paper or "transparent", options.ink)
    is_physical = options.page or options.dpi or piece.size_mm
    pixels_per_unit, unit = (frame.pixels_per_mm, "mm") if is_physical else (1, "")
    root = ElementTree.Element(
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        width=_format_number(frame.width / pixels_per_unit) + unit,
        height=_format_number(frame.height / pixels_per_unit) + unit,
        viewBox=f"0 0 {_format_number(frame.width)} {_format_number(frame.height)}",
    )
    ElementTree.SubElement(root, "title").text = get_piece_text(piece)
    _add_paper(root, piece, frame, palette.paper)
    for rule in piece.rules:
        points, color = frame.transform_points(rule.points), palette.get_rule_color(rule)
        _add_polyline(root, points, color, rule.width * frame.scale, rule.dash * frame.scale)
    for segment in frame.get_crop_marks():
        _add_polyline(root, segment, (0, 0, 0), CROP_MARK_WIDTH_MM * frame.pixels_per_mm)
    for mark in piece.marks:
        # An SVG is often enlarged beyond its nominal size.
        resolution = max(select_resolution(mark.scale * frame.scale), DEFAULT_RESOLUTION)
        for layer in trace_ink_layers(mark.item, options.texture, resolution):
            pen = SVGPathPen(None, _format_number)
            draw_outlines(layer.curves, frame.get_matrix(mark), pen, 2)
            fill = _format_color(palette.get_pigment(mark).color)
            path = ElementTree.SubElement(root, "path", {"class": mark.role}, d=pen.getCommands(), fill=fill)
            if (opacity := layer.opacity * mark.opacity) < 1:
                path.set("fill-opacity", _format_number(opacity))
    return bytes(ElementTree.tostring(root, "utf-8"))


def build_glyph_svg(glyph: Glyph, size: int = 512, ink: str = "", texture: InkSettings = AUTO) -> bytes:
    piece = Piece(1, 1, [Placement(glyph, "text", *glyph.box[:2])], [])
    return build_piece_svg(piece, OutputOptions(width=size, height=size, ink=ink, texture=texture))


def _add_paper(root: ElementTree.Element, piece: Piece, frame: Frame, paper: Paper) -> None:
    if paper.color is None:
        return
    parent = ElementTree.SubElement(root, "clipPath", id="paper") if paper.image else root
    for polygon in get_paper_polygons(piece, frame):
        ElementTree.SubElement(parent, "polygon", points=_format_points(polygon), fill=_format_color(paper.color))
    if paper.image:
        left, top, right, bottom = frame.bleed_bounds
        geometry = {"x": left, "y": top, "width": right - left, "height": bottom - top}
        attributes = {name: _format_number(value) for name, value in geometry.items()} | {"clip-path": "url(#paper)"}
        href = f"data:image/jpeg;base64,{base64.b64encode(encode_paper_jpeg(paper, frame)).decode()}"
        ElementTree.SubElement(root, "image", attributes, preserveAspectRatio="none", href=href)


def _add_polyline(root: ElementTree.Element, points: Array, color: Color, width: float, dash: float = 0) -> None:
    attributes = {"stroke": _format_color(color), "stroke-width": _format_number(width), "stroke-linecap": "square"}
    if dash:
        attributes["stroke-dasharray"] = _format_number(dash)
    ElementTree.SubElement(root, "polyline", attributes, points=_format_points(points), fill="none")

"""Nodes that turn a piece into an IMAGE or an SVG."""

from collections.abc import Sequence
from dataclasses import replace
from io import BytesIO
from itertools import groupby
from typing import TYPE_CHECKING, Any

from comfy_api.latest import io
from torch import Tensor

from calli_model.export.options import OutputOptions
from calli_model.messages import translate
from calli_model.rendering.ink_settings import InkSettings

from . import schema_inputs as inputs
from . import tensors
from .base import CalliNode, InputError, NodeResult, attribute_errors_to, create_schema
from .devices import create_progress_callback, track_progress

if TYPE_CHECKING:
    from calli_model.glyph import Glyph
    from calli_model.piece.geometry import Piece
    from calli_model.piece.render import Painting


def create_output_options(
    *,
    ink: str,
    dryness: float,
    bleed: float,
    ink_tone: float,
    paper: str = "white",
    paper_color: str = "",
    **fields: Any,
) -> OutputOptions:
    """Build `OutputOptions` from widget values, and validate the colors so that an error names its input."""
    from calli_model.export.palette import Palette

    paper = paper_color.strip() or paper
    with attribute_errors_to("paper_color"):
        Palette.create(paper, "")
    with attribute_errors_to("ink"):
        Palette.create(paper, ink)
    dryness_value, bleed_value, tone_value = map(inputs.resolve_automatic, (dryness, bleed, ink_tone))
    texture = InkSettings(dryness=dryness_value, bleed=bleed_value, ink_tone=tone_value)
    return OutputOptions(paper=paper, ink=ink, texture=texture, **fields)


def create_painting_outputs() -> list[io.Output]:
    """The outputs are lists, with one batch for each run of pages of equal size."""
    return [
        io.Image.Output("image", is_output_list=True),
        io.Mask.Output("mask", tooltip="1 on solid ink and seals.", is_output_list=True),
        io.Image.Output("rgba", tooltip="Transparent where there is no paper.", is_output_list=True),
    ]


def render_pieces(pieces: "Sequence[Piece]", options: OutputOptions) -> "list[Painting]":
    from calli_model.export.frame import Frame
    from calli_model.piece.render import render_piece

    update_progress = create_progress_callback()
    paintings: list[Painting] = []

    def report(done: int, total: int) -> None:
        update_progress(len(paintings) * total + done, len(pieces) * total)

    with attribute_errors_to("width", "height"):
        sizes = [Frame.create(piece, options).pixel_size for piece in pieces]
        tensors.check_batch_size(len(pieces), *max(sizes, key=lambda size: size[0] * size[1]))
        for piece in pieces:
            paintings.append(render_piece(piece, options, report))
    return paintings


def stack_paintings(paintings: "Sequence[Painting]") -> tuple[list[Tensor], list[Tensor], list[Tensor]]:
    """Return the values of `create_painting_outputs`."""
    batches = [list(batch) for _, batch in groupby(paintings, lambda painting: painting.mask.size)]
    return (
        [tensors.stack_images([each.image for each in batch]) for batch in batches],
        [tensors.stack_images([each.mask for each in batch], "L") for batch in batches],
        [tensors.stack_images([each.rgba for each in batch], "RGBA") for batch in batches],
    )


class CalliPaint(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return create_schema(
            "CalliPaint",
            "Paint Piece",
            "outputs",
            "Paint a piece on paper at any size, with dry or wet ink.",
            search_aliases=["dry brush", "gold ink", "rice paper", "飞白", "宣纸", "金墨"],
            inputs=[
                inputs.create_piece_input(),
                *inputs.create_paper_inputs(),
                *inputs.create_size_inputs(),
                io.Image.Input("own_paper", optional=True, tooltip="An image to use as the paper."),
                *inputs.create_texture_inputs(),
                inputs.create_paper_color_input(),
            ],
            outputs=create_painting_outputs(),
        )

    @classmethod
    def run(cls, piece: "list[Piece]", own_paper: Tensor | None, **widget_values: Any) -> NodeResult:
        options = create_output_options(**widget_values)
        with attribute_errors_to("own_paper"):
            papers = [options.paper] if own_paper is None else tensors.unstack_images(own_paper)
        paintings = [each for paper in papers for each in render_pieces(piece, replace(options, paper=paper))]
        return NodeResult(*stack_paintings(paintings))


class CalliInscribe(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        def create_fraction_input(name: str, default: float, minimum: float, tooltip: str) -> io.Input:
            return io.Float.Input(name, default=default, min=minimum, max=1, step=0.01, tooltip=tooltip)

        return create_schema(
            "CalliInscribe",
            "Inscribe Image",
            "outputs",
            "Write a piece on an existing image.",
            search_aliases=["Inscribe Picture", "poster title", "题画", "题字", "海报"],
            inputs=[
                inputs.create_piece_input(),
                io.Image.Input("image", tooltip="Any image, such as a generated painting or poster."),
                create_fraction_input("x", 0.95, 0, "0 is against the left edge, and 1 against the right."),
                create_fraction_input("y", 0.05, 0, "0 is against the top edge, and 1 against the bottom."),
                create_fraction_input("size", 0.5, 0.02, "The most of the image's width and height to cover."),
                inputs.create_ink_input(),
                *inputs.create_texture_inputs(),
            ],
            outputs=[io.Image.Output("image"), io.Mask.Output("mask", tooltip="1 on solid ink and seals.")],
        )

    @classmethod
    def run(cls, piece: "list[Piece]", image: Tensor, x: float, y: float, size: float, **ink_values: Any) -> NodeResult:
        from calli_model.piece.render import inscribe

        options = create_output_options(**ink_values)
        with attribute_errors_to("image"):
            tensors.check_batch_size(len(piece) * len(image), image.shape[2], image.shape[1])
            pairs = [(page, background) for background in tensors.unstack_images(image) for page in piece]
        paintings = [
            inscribe(*pair, x, y, size, options.ink, texture=options.texture) for pair in track_progress(pairs)
        ]
        return NodeResult(
            tensors.stack_images([each.image for each in paintings]),
            tensors.stack_images([each.mask for each in paintings], "L"),
        )


class CalliSVG(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return create_schema(
            "CalliSVG",
            "Trace to SVG",
            "outputs",
            "Trace the outlines of a piece, or of each glyph. Connect the result to Save SVG.",
            search_aliases=["vector calligraphy", "矢量"],
            inputs=[
                *inputs.create_paper_inputs("透明"),
                inputs.Piece.Input("piece", optional=True, tooltip="Gives one SVG for each page."),
                inputs.Glyphs.Input("glyphs", optional=True, tooltip="Gives one SVG for each glyph."),
                *inputs.create_texture_inputs(),
                inputs.create_paper_color_input(),
            ],
            outputs=[io.SVG.Output("svg")],
        )

    @classmethod
    def run(cls, piece: "list[Piece] | None", glyphs: "list[Glyph] | None", **widget_values: Any) -> NodeResult:
        from calli_model.export.svg import build_glyph_svg, build_piece_svg

        if not piece and not glyphs:
            raise InputError(translate("Connect at least one of these inputs."), "piece", "glyphs")
        options = create_output_options(**widget_values)
        files = [build_piece_svg(page, options) for page in track_progress(piece or [])]
        files += [
            build_glyph_svg(each, ink=options.ink, texture=options.texture) for each in track_progress(glyphs or [])
        ]
        return NodeResult(io.SVG.Type([BytesIO(file) for file in files]))


NODES = [CalliPaint, CalliInscribe, CalliSVG]

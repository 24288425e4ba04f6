"""Nodes that save print files and fonts in ComfyUI's output directory, and offer them for download."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import folder_paths
from comfy_api.latest import io

from calli_model.export.options import DPI, PRINT_BLEED, OutputOptions
from calli_model.export.page_size import parse_page_size
from calli_model.export.paths import reserve_path
from calli_model.messages import translate
from calli_model.text.charsets import CHARSETS

from . import panel
from . import schema_inputs as inputs
from .base import CalliNode, NodeResult, attribute_errors_to, create_schema
from .devices import create_progress_callback, track_progress
from .rendering import create_output_options, render_pieces
from .style import resolve_prompt

if TYPE_CHECKING:
    from calli_model.piece.geometry import Piece
    from calli_model.pipeline import CalliPipeline
    from calli_model.references.font_file import FontFile

_NO_CHARSET = "none"
_FILE_TYPES = ("pdf", "png", "tif", "jpg", "svg")
_NAME_LENGTH = 12  # characters of the text in a default file name
_PREVIEW_SIDE, _PREVIEW_PAGE_COUNT = 1024, 6


def _reserve_output_path(stem: str, suffix: str) -> AbstractContextManager[Path]:
    return reserve_path(Path(folder_paths.get_output_directory()), stem, suffix)


def _get_default_name(piece: "Piece") -> str:
    """Return the start of the piece's text. A glyph that was written from an image has no character."""
    chars = [mark.glyph.char or "" for mark in piece.marks if mark.role in ("text", "title")]
    return "".join(chars)[:_NAME_LENGTH] or "Calli"


class CalliSavePiece(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return create_schema(
            "CalliSavePiece",
            "Save for Print",
            "outputs",
            "Save a piece at its physical size as a vector PDF or SVG, or as an image with its DPI, and download it.",
            search_aliases=["save pdf", "print", "dpi", "crop marks", "打印", "印刷", "导出", "下载"],
            is_output_node=True,
            inputs=[
                inputs.create_piece_input(),
                io.Combo.Input(
                    "file_type", options=list(_FILE_TYPES), tooltip="A PDF holds all pages; the others hold one each."
                ),
                inputs.create_string_input("name", "The file's name. If it is empty, the start of the text."),
                *inputs.create_paper_inputs("透明"),
                inputs.create_int_input("dpi", DPI),
                inputs.create_string_input("sheet_size", "PDF only: fit several pages on each sheet, such as A4."),
                inputs.create_float_input("print_bleed", PRINT_BLEED, step=0.5, advanced=True),
                inputs.create_boolean_input("crop_marks", "Mark where to trim the page.", advanced=True),
                *inputs.create_texture_inputs(),
                inputs.create_paper_color_input(),
            ],
        )

    @classmethod
    def run(cls, piece: "list[Piece]", file_type: str, name: str, sheet_size: str, **widget_values: Any) -> NodeResult:
        from calli_model.export.saving import plan_output_paths, save_pieces

        if sheet_size := sheet_size.strip():
            with attribute_errors_to("sheet_size"):
                parse_page_size(sheet_size)
        options = create_output_options(sheet_size=sheet_size, **widget_values)
        paths = []
        for pages in [piece] if file_type == "pdf" else [[page] for page in piece]:
            with _reserve_output_path(name.strip() or _get_default_name(pages[0]), f".{file_type}") as path:
                with attribute_errors_to("file_type", "dpi", "sheet_size"):
                    plan_output_paths(pages, path, options)
                paths += save_pieces(pages, path, options, progress=create_progress_callback())

        previews = []
        for page in track_progress(piece[:_PREVIEW_PAGE_COUNT]):
            size = {"width" if page.width > page.height else "height": _PREVIEW_SIDE}
            preview_options = OutputOptions(paper=options.paper, ink=options.ink, texture=options.texture, **size)  # type: ignore[arg-type]
            previews += [painting.image for painting in render_pieces([page], preview_options)]
        return NodeResult(ui=panel.describe_files(paths) | panel.save_previews(previews))


class CalliSaveFont(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return create_schema(
            "CalliSaveFont",
            "Save Font",
            "outputs",
            "Write a style as an installable TTF, and download it.",
            search_aliases=["make font", "ttf", "字库", "字体"],
            is_output_node=True,
            inputs=[
                inputs.create_model_input(),
                inputs.create_prompt_input(),
                inputs.create_string_input("name", "The font's family name. If it is empty, the style's."),
                inputs.create_string_input("chars", "Characters to include, besides the named set.", multiline=True),
                io.Combo.Input(
                    "named_set", options=[*CHARSETS, _NO_CHARSET], tooltip="common is 3,755 characters, and is slow."
                ),
                inputs.create_invent_input(),
                inputs.create_seed_input("Selects the writing."),
                inputs.create_font_input(),
                inputs.create_taiwan_input(),
                inputs.create_exact_strokes_input(),
                inputs.create_texture_inputs()[0],
            ],
            outputs=[io.String.Output("report", tooltip="The file's name, and how its characters were read.")],
        )

    @classmethod
    def run(
        cls,
        model: "CalliPipeline",
        prompt: str,
        name: str,
        chars: str,
        named_set: str,
        invent: bool,
        seed: int,
        font: "FontFile | None",
        dryness: float,
        **font_options: Any,
    ) -> NodeResult:
        from calli_model.export.font import build_font
        from calli_model.export.saving import save_bytes

        prompt, warnings = resolve_prompt(model, prompt)
        charset = None if named_set == _NO_CHARSET else named_set
        with attribute_errors_to("chars", "named_set", "name"):
            content, font_warnings = build_font(
                *(model, chars, prompt, name, seed, charset, invent, font, create_progress_callback()),
                dryness=inputs.resolve_automatic(dryness),
                **font_options,
            )
        stem = name.strip() or f"Calli {model.parse_prompt(prompt)[0].requested.canonical_prompt}"
        with _reserve_output_path(stem, ".ttf") as path:
            save_bytes(content, path)
        warnings += font_warnings
        report = "\n".join([translate("Saved {name} in the output directory.", name=path.name), *warnings])
        return NodeResult(report, warnings=warnings, ui=panel.describe_files([path]))


NODES = [CalliSavePiece, CalliSaveFont]

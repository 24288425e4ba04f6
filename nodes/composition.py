"""Nodes that arrange glyphs into a piece."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from comfy_api.latest import io

from calli_model.errors import CalliError
from calli_model.export.page_size import parse_page_size
from calli_model.options import SEAL_KINDS
from calli_model.piece.option_parsing import parse_adjustments, parse_character_size, parse_margins
from calli_model.piece.settings import LAYOUT_SETTINGS, LayoutOptions, LayoutSetting

from . import schema_inputs as inputs
from .base import CalliNode, NodeResult, attribute_errors_to, create_schema
from .devices import create_progress_callback

if TYPE_CHECKING:
    from calli_model.glyph import Glyph
    from calli_model.imaging.page import Page
    from calli_model.piece.compose import Trimmings
    from calli_model.pipeline import CalliPipeline

_BASIC_LAYOUT_SETTINGS = {"margin", "character_size", "characters_per_column", "rules", "linking", "separate_strips"}
_LAYOUT_PARSERS: dict[str, Callable[[Any], object]] = {
    "margin": parse_margins,
    "character_size": parse_character_size,
    "adjust": parse_adjustments,
}


def _create_layout_setting_input(setting: LayoutSetting) -> io.Input:
    name, tooltip = setting.name, setting.help
    options: dict[str, Any] = {"advanced": name not in _BASIC_LAYOUT_SETTINGS}
    if setting.choices:
        return inputs.create_choice_input(name, setting.choices, tooltip, **options)
    if setting.type is str:
        return inputs.create_string_input(name, tooltip, **options)
    if setting.type is bool:
        return inputs.create_boolean_input(name, tooltip, **options)
    return inputs.create_automatic_input(name, setting.maximum, tooltip, is_int=setting.type is int, **options)


@contextmanager
def use_trimmings(pipe: "CalliPipeline", seals: str, **fields: Any) -> "Iterator[Trimmings]":
    """Build `Trimmings` from widget values. If the block fails, test them one at a time, to name the input at fault."""
    from calli_model.piece.compose import Trimmings
    from calli_model.rendering.seals import create_seal
    from calli_model.text.char_index import CharIndex

    trimmings = Trimmings(seals=seals.split(), **fields)
    try:
        yield trimmings
    except CalliError:
        create_own_seal = partial(create_seal, invent=trimmings.invent, keep=trimmings.keep)
        checks: list[tuple[str, str, Callable[[str], object]]] = [
            ("inscription_prompt", trimmings.inscription_prompt, pipe.parse_prompt),
            *((name, getattr(trimmings, name), CharIndex.of) for name in ("inscription", "dedication", "title")),
            *(("seals", text, create_own_seal) for text in trimmings.seals),
            ("leading_seal", trimmings.leading_seal, partial(create_own_seal, oblong=True)),
        ]
        for input_id, text, check in checks:
            if text.strip():
                with attribute_errors_to(input_id):
                    check(text.strip())
        raise


class CalliLayout(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return create_schema(
            "CalliLayout",
            "Set Layout",
            "pieces",
            "Set a piece's page size, margins, spacing, rules and linking, and adjust single characters.",
            search_aliases=["page size", "A4", "sutra grid", "margins", "版式", "纸张尺寸", "乌丝栏", "连绵", "抄经"],
            inputs=[
                inputs.create_page_size_input(""),
                *map(_create_layout_setting_input, LAYOUT_SETTINGS),
            ],
            outputs=[inputs.Layout.Output("layout")],
        )

    @classmethod
    def run(cls, page_size: str, **widget_values: Any) -> NodeResult:
        fields = {name: inputs.resolve_automatic(value) for name, value in widget_values.items()}
        for setting in LAYOUT_SETTINGS:
            with attribute_errors_to(setting.name):
                _LAYOUT_PARSERS.get(setting.name, setting.validate)(fields[setting.name])
        if page_size.strip():
            with attribute_errors_to("page_size"):
                page = parse_page_size(page_size)
            fields |= {"page_size": page.size, "allow_page_rotation": not page.is_orientation_fixed}
        return NodeResult(LayoutOptions(**fields))


class CalliCompose(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return create_schema(
            "CalliCompose",
            "Compose Piece",
            "pieces",
            "Arrange glyphs as a scroll, couplet, fan or other piece, with an inscription and seals.",
            search_aliases=[
                *("seal", "inscription", "signature", "scroll", "couplet", "poem"),
                *("印章", "落款", "对联", "春联", "条幅", "章法"),
            ],
            inputs=[
                inputs.create_model_input(),
                inputs.create_glyphs_input(),
                inputs.create_format_input(),
                inputs.create_keep_lines_input(),
                inputs.create_inscription_input(),
                inputs.create_string_input("dedication", "上款: whom the piece is for.", advanced=True),
                inputs.create_string_input(
                    "inscription_prompt", "The inscription's style. If it is empty, 行书.", advanced=True
                ),
                inputs.create_title_input(),
                inputs.create_seals_input(),
                inputs.create_choice_input("first_seal", SEAL_KINDS, "The next is the other kind.", advanced=True),
                inputs.create_string_input("leading_seal", "引首章: the text of an oblong seal at the upper right."),
                inputs.create_boolean_input("traditional", "Convert the inscription, dedication and title."),
                inputs.create_invent_input(),
                inputs.create_seed_input("Selects the inscription's writing, and the rhythm of 行书 and 草书."),
                inputs.create_layout_input(),
                inputs.create_keep_input(optional=True),
                inputs.create_taiwan_input(),
                inputs.create_exact_strokes_input(),
            ],
            outputs=[
                inputs.Piece.Output("piece"),
                io.String.Output("report", tooltip="How the inscription and seals were read."),
            ],
        )

    @classmethod
    def run(
        cls,
        model: "CalliPipeline",
        glyphs: "list[Glyph]",
        format: str,
        keep_lines: bool,
        seed: int,
        layout: LayoutOptions | None,
        **trimming_fields: Any,
    ) -> NodeResult:
        from calli_model.piece.compose import compose_pages

        with use_trimmings(model, **trimming_fields) as trimmings:
            pieces, warnings = compose_pages(
                model, glyphs, format, trimmings, keep_lines, seed, layout, progress=create_progress_callback()
            )
        return NodeResult(pieces, "\n".join(warnings), warnings=warnings)


class CalliPageLayout(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return create_schema(
            "CalliPageLayout",
            "Keep Page Layout",
            "pieces",
            "Put restyled glyphs where their originals are on a page.",
            search_aliases=["restyle page", "原页", "临摹"],
            inputs=[inputs.create_glyphs_input(), inputs.Page.Input("page", tooltip="From Split Page.")],
            outputs=[inputs.Piece.Output("piece")],
        )

    @classmethod
    def run(cls, glyphs: "list[Glyph]", page: "Page") -> NodeResult:
        from calli_model.piece.layout import arrange_from_page_boxes

        with attribute_errors_to("glyphs", "page"):
            return NodeResult([arrange_from_page_boxes(glyphs, page)])


NODES = [CalliLayout, CalliCompose, CalliPageLayout]

"""The node that goes from text to a finished piece by itself."""

from typing import TYPE_CHECKING, Any

from comfy_api.latest import io

from . import panel
from . import schema_inputs as inputs
from .base import CalliNode, NodeResult, attribute_errors_to, create_schema
from .composition import use_trimmings
from .devices import create_progress_callback, load_bundled_pipeline
from .rendering import create_output_options, create_painting_outputs, render_pieces, stack_paintings
from .style import resolve_prompt

if TYPE_CHECKING:
    from calli_model.piece.settings import LayoutOptions
    from calli_model.pipeline import CalliPipeline

_TRIMMING_INPUTS = ("inscription", "seals", "title", "traditional", "keep", "invent", "taiwan", "exact_strokes")


class CalliWrite(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return create_schema(
            "CalliWrite",
            "Calli Write",
            "",
            "Write text as a finished piece of Chinese calligraphy. It needs no other node.",
            search_aliases=[
                *("calligraphy", "poem", "couplet", "scroll", "seal"),
                *("书法", "毛笔字", "诗", "对联", "落款", "印章"),
            ],
            is_output_node=True,
            inputs=[
                inputs.create_text_input("春眠不觉晓，处处闻啼鸟。\n夜来风雨声，花落知多少。"),
                inputs.create_prompt_input(),
                inputs.create_format_input(),
                inputs.create_traditional_input(),
                inputs.create_inscription_input(),
                inputs.create_seals_input(),
                *inputs.create_paper_inputs(),
                inputs.create_seed_input("Selects the writing."),
                inputs.create_title_input(advanced=True),
                inputs.create_keep_lines_input(advanced=True),
                inputs.create_keep_input(),
                inputs.create_invent_input(),
                *inputs.create_size_inputs(advanced=True),
                inputs.create_model_input(optional=True, tooltip="For a LoRA or your own checkpoint only."),
                inputs.create_layout_input(),
                *inputs.create_texture_inputs(),
                inputs.create_paper_color_input(),
                inputs.create_taiwan_input(),
                inputs.create_exact_strokes_input(),
            ],
            outputs=[*create_painting_outputs(), inputs.Piece.Output("piece"), inputs.Glyphs.Output("glyphs")],
        )

    @classmethod
    def run(
        cls,
        text: str,
        prompt: str,
        format: str,
        keep_lines: bool,
        seed: int,
        model: "CalliPipeline | None",
        layout: "LayoutOptions | None",
        **widget_values: Any,
    ) -> NodeResult:
        from calli_model.piece.compose import compose_pages, plan_pages
        from calli_model.text.char_index import CharIndex

        pipe, update_progress = model or load_bundled_pipeline(), create_progress_callback()
        prompt, warnings = resolve_prompt(pipe, prompt)
        trimming_fields = {name: widget_values.pop(name) for name in _TRIMMING_INPUTS}
        options = create_output_options(**widget_values)
        with use_trimmings(pipe, **trimming_fields) as trimmings:
            with attribute_errors_to("text"):
                index = CharIndex.of(
                    text, trimmings.traditional, trimmings.keep, trimmings.invent, taiwan=trimmings.taiwan
                )
                conditioning = pipe.encode_text(index, prompt, seed, exact_strokes=trimmings.exact_strokes)
            plan_pages(pipe, conditioning, format, trimmings, keep_lines, seed, layout)  # fails before any sampling
        glyphs = pipe.sample(conditioning, seed, progress=update_progress)
        pieces, piece_warnings = compose_pages(
            pipe, glyphs, format, trimmings, keep_lines, seed, layout, progress=update_progress
        )
        paintings = render_pieces(pieces, options)
        return NodeResult(
            *stack_paintings(paintings),
            pieces,
            glyphs,
            warnings=[*warnings, *conditioning.warnings, *piece_warnings],
            ui=panel.save_previews([painting.image for painting in paintings]),
        )


NODES = [CalliWrite]

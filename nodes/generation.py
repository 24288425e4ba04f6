"""Nodes that encode text or skeletons, and sample glyphs."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from comfy_api.latest import io
from torch import Tensor

from calli_model import defaults
from calli_model.errors import map_with_error_context
from calli_model.messages import translate

from . import panel, tensors
from . import schema_inputs as inputs
from .base import CalliNode, InputError, NodeResult, attribute_errors_to, create_schema
from .devices import create_progress_callback, current_batch_size, track_progress
from .style import resolve_prompt

if TYPE_CHECKING:
    from calli_model.conditioning import Conditioning
    from calli_model.glyph import Glyph
    from calli_model.pipeline import CalliPipeline
    from calli_model.references.font_file import FontFile
    from calli_model.text.char_index import CharIndex

_THUMBNAIL_SIZE = 64


def create_glyph_outputs() -> list[io.Output]:
    return [
        io.Image.Output("image", tooltip="One for each glyph, black on white."),
        io.Mask.Output("mask", tooltip="The ink's density: 1 on solid ink."),
        inputs.Glyphs.Output("glyphs"),
    ]


def check_glyph_size(glyph_count: int, size: int) -> None:
    with attribute_errors_to("size"):
        tensors.check_batch_size(glyph_count, size, size)


def create_glyph_result(glyphs: "Sequence[Glyph]", size: int, warnings: Iterable[str] = (), **ui: Any) -> NodeResult:
    """Return the values of `create_glyph_outputs` at `size` pixels, with numbered thumbnails on the node."""
    images = [glyph.image(size) for glyph in track_progress(glyphs)]
    brightness = tensors.stack_images(images, "L")
    ui["calli_glyphs"] = panel.encode_thumbnails(images, _THUMBNAIL_SIZE)
    return NodeResult(brightness[..., None].repeat(1, 1, 1, 3), 1 - brightness, glyphs, warnings=warnings, ui=ui)


class CalliEncode(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        structure = defaults.STRUCTURE
        return create_schema(
            "CalliEncode",
            "CalliEncode",
            "generation",
            "Combine characters or skeletons with a prompt, for CalliSampler.",
            search_aliases=["calligraphy prompt", "书法提示词"],
            inputs=[
                inputs.create_model_input(),
                inputs.create_prompt_input(),
                inputs.create_seed_input("Selects each character's structure."),
                inputs.create_float_input(
                    "text_structure", structure, tooltip=f"For chars. {structure.help}", advanced=True
                ),
                inputs.create_float_input(
                    "image_structure", structure, default=0, tooltip=f"For a skeleton. {structure.help}", advanced=True
                ),
                inputs.Chars.Input("chars", optional=True, tooltip="From CharIndex. Connect this or skeleton."),
                io.Image.Input("skeleton", optional=True, tooltip="From Skeletonize. Connect this or chars."),
                inputs.create_font_input(),
                inputs.create_exact_strokes_input(),
            ],
            outputs=[
                inputs.Conditioning.Output("conditioning"),
                io.String.Output("report", tooltip="How the prompt and the text were read."),
            ],
        )

    @classmethod
    def run(
        cls,
        model: "CalliPipeline",
        prompt: str,
        seed: int,
        text_structure: float,
        image_structure: float,
        chars: "CharIndex | None",
        skeleton: Tensor | None,
        font: "FontFile | None",
        exact_strokes: bool,
    ) -> NodeResult:
        from calli_model.skeleton.skeletonize import read_skeleton

        prompt, warnings = resolve_prompt(model, prompt)
        if chars is not None and skeleton is None:
            with attribute_errors_to("text", node_id="CalliCharIndex"):
                conditioning = model.encode_text(chars, prompt, seed, text_structure, font, exact_strokes=exact_strokes)
        elif skeleton is not None and chars is None:
            with attribute_errors_to("skeleton"):
                images = track_progress(tensors.unstack_images(skeleton))
                skeletons = list(map_with_error_context(read_skeleton, images, translate("Image")))
                conditioning = model.encode_skeletons(skeletons, prompt, seed, image_structure)
        else:
            raise InputError(translate("Connect exactly one of these inputs."), "chars", "skeleton")
        return NodeResult(
            conditioning,
            conditioning.report,
            warnings=[*warnings, *conditioning.warnings],
            ui={"calli_status": [conditioning.style.requested.canonical_prompt]},
        )


class CalliSampler(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return create_schema(
            "CalliSampler",
            "CalliSampler",
            "generation",
            "Write the encoded characters, and show them with their numbers.",
            search_aliases=["calligraphy", "书法"],
            inputs=[
                inputs.create_model_input(),
                inputs.Conditioning.Input("conditioning", tooltip="From CalliEncode, with the same model."),
                inputs.create_seed_input("Selects the ink."),
                inputs.create_int_input("steps", defaults.STEPS, advanced=True),
                inputs.create_float_input("guidance", defaults.GUIDANCE, advanced=True),
                inputs.create_int_input("size", defaults.SIZE),
                inputs.create_int_input("batch_size", defaults.BATCH, advanced=True),
            ],
            outputs=create_glyph_outputs(),
        )

    @classmethod
    def run(
        cls,
        model: "CalliPipeline",
        conditioning: "Conditioning",
        seed: int,
        steps: int,
        guidance: float,
        size: int,
        batch_size: int,
    ) -> NodeResult:
        check_glyph_size(len(conditioning), size)
        token = current_batch_size.set(min(batch_size, len(conditioning)))
        try:
            with attribute_errors_to("model", "conditioning"):
                glyphs = model.sample(conditioning, seed, steps, guidance, batch_size, create_progress_callback())
        finally:
            current_batch_size.reset(token)
        return create_glyph_result(glyphs, size)


NODES = [CalliEncode, CalliSampler]

"""Nodes that change some glyphs and keep the rest."""

from typing import TYPE_CHECKING

from comfy_api.latest import io
from torch import Tensor

from calli_model import defaults
from calli_model.options import ACTIONS

from . import panel, tensors
from . import schema_inputs as inputs
from .base import CalliNode, NodeResult, attribute_errors_to, create_schema
from .devices import create_progress_callback
from .generation import check_glyph_size, create_glyph_outputs, create_glyph_result

if TYPE_CHECKING:
    from calli_model.glyph import Glyph
    from calli_model.pipeline import CalliPipeline

_MAX_CANDIDATE_COUNT = 16
_MAX_CANDIDATE_ROW_COUNT = 8  # of the selected glyphs, the number whose candidates are shown
_CANDIDATE_SIZE = 128


def _create_selection_input() -> io.Input:
    tooltip = "Numbers from 1, ranges or characters: 2, 5-7, 春. Or click a glyph on the node; shift-click adds one."
    return inputs.create_string_input("which", tooltip, "1")


def _parse_selection(which: str, glyphs: "list[Glyph]") -> list[int]:
    from calli_model.text.selection import parse_glyph_selection

    with attribute_errors_to("which"):
        return parse_glyph_selection(which, [glyph.char for glyph in glyphs])


class CalliRedo(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        limits = {"min": 1, "max": _MAX_CANDIDATE_COUNT, "optional": True}
        return create_schema(
            "CalliRedo",
            "Redo Glyphs",
            "generation",
            "Write several candidates for the chosen glyphs, use the one that you pick, and keep the other glyphs.",
            search_aliases=["candidates", "rewrite character", "重写", "候选", "换字"],
            inputs=[
                inputs.create_model_input(),
                inputs.create_glyphs_input(),
                _create_selection_input(),
                inputs.create_seed_input("The seed of the first candidate. The others use the following seeds."),
                inputs.create_int_input("size", defaults.SIZE, advanced=True),
                io.Int.Input("candidates", default=4, tooltip="The number of candidates to show.", **limits),
                io.Int.Input("pick", default=1, tooltip="The number of the candidate to keep.", **limits),
            ],
            outputs=create_glyph_outputs(),
        )

    @classmethod
    def run(
        cls, model: "CalliPipeline", glyphs: "list[Glyph]", which: str, seed: int, size: int, candidates: int, pick: int
    ) -> NodeResult:
        check_glyph_size(len(glyphs), size)
        shown_indices = _parse_selection(which, glyphs)[:_MAX_CANDIDATE_ROW_COUNT]
        shown_selection = ",".join(str(index + 1) for index in shown_indices)
        candidate_count, update_progress = max(candidates, pick), create_progress_callback()

        def redo_candidate(offset: int) -> "list[Glyph]":
            def report(done: int, total: int, logits: Tensor | None = None) -> None:
                update_progress(offset * total + done, candidate_count * total, logits)

            selection = which if offset == pick - 1 else shown_selection
            return model.redo(glyphs, selection, (seed + offset) % (inputs.MAX_SEED + 1), report)

        results = [redo_candidate(offset) for offset in range(candidate_count)]
        rows = [
            panel.encode_thumbnails([result[index].image(_CANDIDATE_SIZE) for result in results], _CANDIDATE_SIZE)
            for index in shown_indices
        ]
        return create_glyph_result(results[pick - 1], size, calli_candidates=rows)


class CalliEditStrokes(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        limits = {"default": 0, "min": -1, "max": 1, "step": 0.01}
        return create_schema(
            "CalliEditStrokes",
            "Edit Strokes",
            "generation",
            "Add, erase or move the strokes under a mask. The other strokes keep their positions.",
            search_aliases=["stroke", "笔画", "修改"],
            inputs=[
                inputs.create_model_input(),
                inputs.create_glyphs_input(),
                io.Mask.Input("mask", tooltip="Paste the glyph into Load Image, and paint on it in the mask editor."),
                _create_selection_input(),
                inputs.create_choice_input("action", ACTIONS, "What to do where the mask is painted."),
                io.Float.Input("right", tooltip="The distance of a move to the right, in glyph widths.", **limits),
                io.Float.Input("down", tooltip="The distance of a move down, in glyph heights.", **limits),
                inputs.create_int_input("size", defaults.SIZE, advanced=True),
            ],
            outputs=create_glyph_outputs(),
        )

    @classmethod
    def run(
        cls,
        model: "CalliPipeline",
        glyphs: "list[Glyph]",
        mask: Tensor,
        which: str,
        action: str,
        right: float,
        down: float,
        size: int,
    ) -> NodeResult:
        check_glyph_size(len(glyphs), size)
        _parse_selection(which, glyphs)
        painted_area = tensors.normalize_masks(mask).amax(0).numpy()
        with attribute_errors_to("mask", "action"):
            edited = model.edit(glyphs, which, painted_area, action, (right, down), create_progress_callback())
        return create_glyph_result(edited, size)


NODES = [CalliRedo, CalliEditStrokes]

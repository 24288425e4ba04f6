"""Nodes that write documents of many pages: batches and practice sheets."""

from typing import TYPE_CHECKING, Any

from comfy_api.latest import io

from calli_model.export.page_size import parse_page_size
from calli_model.messages import translate
from calli_model.practice.options import CELL_SIZE, FAINT_COUNT, GRIDS, OUTLINE_COUNT, ROW_COUNT, PracticeOptions

from . import model_paths
from . import schema_inputs as inputs
from .base import CalliNode, NodeResult, attribute_errors_to, create_schema
from .composition import use_trimmings
from .devices import create_progress_callback
from .style import resolve_prompt

if TYPE_CHECKING:
    from calli_model.piece.geometry import Piece
    from calli_model.piece.settings import LayoutOptions
    from calli_model.pipeline import CalliPipeline
    from calli_model.text.char_index import CharIndex

_PRACTICE_COUNTS = {"faint_count": FAINT_COUNT, "outline_count": OUTLINE_COUNT, "row_count": ROW_COUNT}


def _create_document_result(pieces: "list[Piece]", warnings: list[str]) -> NodeResult:
    return NodeResult(pieces, warnings=warnings, ui={"calli_status": [translate("Pages: {count}", count=len(pieces))]})


class CalliBatch(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return create_schema(
            "CalliBatch",
            "Write Batch",
            "pieces",
            "Write one piece for each line of a list or row of a CSV file, all at one character size.",
            search_aliases=["place cards", "name cards", "csv", "批量", "席卡", "名单"],
            inputs=[
                inputs.create_model_input(),
                inputs.create_string_input("lines", "One piece for each line.", "李白\n杜甫\n白居易", multiline=True),
                inputs.create_string_input("file", "Replaces lines: a TXT or CSV file in ComfyUI's input directory."),
                inputs.create_prompt_input(),
                inputs.create_format_input(),
                inputs.create_traditional_input(),
                inputs.create_inscription_input(),
                inputs.create_seals_input(),
                inputs.create_seed_input("Selects the writing."),
                inputs.create_string_input("text_column", "The header of the CSV column to write.", advanced=True),
                inputs.create_keep_input(),
                inputs.create_invent_input(),
                inputs.create_layout_input(),
                inputs.create_taiwan_input(),
                inputs.create_exact_strokes_input(),
            ],
            outputs=[inputs.Piece.Output("piece")],
        )

    @classmethod
    def fingerprint_inputs(cls, file: str | None = None, **_: object) -> str:
        return model_paths.fingerprint_input_path(file)

    @classmethod
    def run(
        cls,
        model: "CalliPipeline",
        lines: str,
        file: str,
        prompt: str,
        format: str,
        seed: int,
        text_column: str,
        layout: "LayoutOptions | None",
        **trimming_fields: Any,
    ) -> NodeResult:
        from calli_model.batch.compose import compose_batch
        from calli_model.batch.lists import parse_list, read_list

        prompt, warnings = resolve_prompt(model, prompt)
        with (
            attribute_errors_to("file" if file.strip() else "lines"),
            use_trimmings(model, **trimming_fields) as trimmings,
        ):
            rows, list_warnings = (
                read_list(model_paths.resolve_input_path(file), text_column) if file.strip() else parse_list(lines)
            )
            pieces, batch_warnings = compose_batch(
                *(model, rows, prompt, seed),
                format=format,
                trimmings=trimmings,
                layout=layout,
                progress=create_progress_callback(),
            )
        return _create_document_result(pieces, [*warnings, *list_warnings, *batch_warnings])


class CalliPracticeSheet(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return create_schema(
            "CalliPracticeSheet",
            "Practice Sheet",
            "pieces",
            "Lay out a practice sheet, with model characters, copies to trace and blank cells.",
            search_aliases=["copybook", "stroke order", "pinyin", "字帖", "描红", "笔顺", "米字格", "田字格"],
            inputs=[
                inputs.create_model_input(),
                inputs.Chars.Input("chars", tooltip="From CharIndex."),
                inputs.create_string_input(
                    "prompts", "One prompt for each line. Several compare the calligraphers.", multiline=True
                ),
                inputs.create_choice_input("grid", GRIDS, "The guide lines in each cell."),
                inputs.create_page_size_input("A4"),
                inputs.create_float_input("cell_size", CELL_SIZE, step=1),
                inputs.create_boolean_input("stroke_order", "Show each character stroke by stroke."),
                inputs.create_boolean_input("pinyin", "Print each character's pinyin."),
                inputs.create_string_input("title", "A heading for each page."),
                inputs.create_seed_input("Selects the writing."),
                *(
                    inputs.create_automatic_input(name, setting.maximum, setting.help, is_int=True, advanced=True)
                    for name, setting in _PRACTICE_COUNTS.items()
                ),
                inputs.create_string_input("grid_color", "A color. If it is empty, red.", advanced=True),
            ],
            outputs=[inputs.Piece.Output("piece")],
        )

    @classmethod
    def run(cls, model: "CalliPipeline", chars: "CharIndex", prompts: str, seed: int, **fields: Any) -> NodeResult:
        from calli_model.practice.sheet import compose_practice_sheets

        lines = [line for line in prompts.splitlines() if line.strip()] or [""]
        resolved = [resolve_prompt(model, line, "prompts") for line in lines]
        with attribute_errors_to("page_size"):
            parse_page_size(fields["page_size"])
        options = PracticeOptions(
            **fields | {name: inputs.resolve_automatic(fields[name]) for name in _PRACTICE_COUNTS}
        )
        pieces, warnings = compose_practice_sheets(
            model, chars, [prompt for prompt, _ in resolved], options, seed, create_progress_callback()
        )
        # A comparison may set a LoRA beside other calligraphers, so only a LoRA that no line uses is reported.
        unused_lora_warnings = set.intersection(*(set(each) for _, each in resolved))
        return _create_document_result(pieces, [*sorted(unused_lora_warnings), *warnings])


NODES = [CalliBatch, CalliPracticeSheet]

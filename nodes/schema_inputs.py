"""Calli's socket types, and the inputs that several nodes share.

A saved workflow stores widget values by position, so a new widget goes after a node's existing ones, and is optional.
"""

from collections.abc import Mapping
from typing import Any

from comfy_api.latest import io

from calli_model.defaults import Setting
from calli_model.options import FORMATS, MAX_SIDE, PAPERS, list_choice_labels

Model = io.Custom("CALLI_MODEL")  # CalliPipeline
Chars = io.Custom("CALLI_CHARS")  # CharIndex
Font = io.Custom("CALLI_FONT")  # FontFile
Conditioning = io.Custom("CALLI_CONDITIONING")  # Conditioning
Glyphs = io.Custom("CALLI_GLYPHS")  # list[Glyph]
Page = io.Custom("CALLI_PAGE")  # Page
Layout = io.Custom("CALLI_LAYOUT")  # LayoutOptions
Piece = io.Custom("CALLI_PIECE")  # list[Piece], one for each page or strip

AUTOMATIC = -1  # the value of a numeric widget that leaves its setting unset
MAX_SEED = 2**64 - 1


def resolve_automatic(value: Any) -> Any:
    """Return None for a negative number, and any other value unchanged."""
    return None if isinstance(value, int | float) and value < 0 else value


def create_model_input(**options: Any) -> io.Input:
    return Model.Input("model", **{"tooltip": "From CalliCheckpointLoader, or from a LoRA node after it."} | options)


def create_glyphs_input() -> io.Input:
    return Glyphs.Input("glyphs", tooltip="From CalliSampler, or from a node that redoes or edits its glyphs.")


def create_piece_input() -> io.Input:
    return Piece.Input("piece", tooltip="From Compose Piece, or from another node with a piece output.")


def create_layout_input() -> io.Input:
    return Layout.Input("layout", optional=True, tooltip="From Set Layout: page size, margins, spacing and rules.")


def create_font_input() -> io.Input:
    return Font.Input(
        "font", optional=True, tooltip="From Load Font Forms: a font that supplies the characters' forms."
    )


def create_mask_input() -> io.Input:
    tooltip = "Load Image's MASK. Connect it for images with a transparent background."
    return io.Mask.Input("mask", optional=True, tooltip=tooltip)


def create_text_input(default: str) -> io.Input:
    tooltip = "Punctuation and spaces are breaks, and are not written."
    return io.String.Input("text", default=default, multiline=True, tooltip=tooltip)


def create_string_input(name: str, tooltip: str, default: str = "", **options: Any) -> io.Input:
    return io.String.Input(name, default=default, tooltip=tooltip, **options)


def create_boolean_input(name: str, tooltip: str, **options: Any) -> io.Input:
    return io.Boolean.Input(name, default=False, tooltip=tooltip, **options)


def create_choice_input(name: str, choices: Mapping[str, str], tooltip: str, **options: Any) -> io.Input:
    """Return a combo of the bilingual labels of `choices`, which maps Chinese names to English names."""
    labels = list_choice_labels(choices)
    return io.Combo.Input(name, options=labels, default=labels[0], tooltip=tooltip, **options)


def create_int_input(name: str, setting: Setting, **options: Any) -> io.Input:
    limits = {"default": int(setting.default), "min": int(setting.minimum), "max": int(setting.maximum)}
    return io.Int.Input(name, **limits | {"tooltip": setting.help} | options)


def create_float_input(name: str, setting: Setting, **options: Any) -> io.Input:
    limits = {"default": setting.default, "min": setting.minimum, "max": setting.maximum, "step": 0.05}
    return io.Float.Input(name, **limits | {"tooltip": setting.help} | options)


def create_automatic_input(
    name: str, maximum: float, tooltip: str, *, is_int: bool = False, **options: Any
) -> io.Input:
    """Return a numeric input that is automatic by default. Pass its value to `resolve_automatic`."""
    options |= {"default": AUTOMATIC, "min": AUTOMATIC, "max": maximum, "tooltip": f"{tooltip} -1 is automatic."}
    return io.Int.Input(name, **options) if is_int else io.Float.Input(name, step=0.05, **options)


def create_prompt_input() -> io.Input:
    return create_string_input(
        "prompt",
        "Connect Calli Style, or type a script, a calligrapher or both, such as 行书 米芾 or bold clerical script. "
        "If it is empty, a connected LoRA writes, or else 楷书 颜真卿.",
    )


def create_seed_input(tooltip: str) -> io.Input:
    """The seed is fixed by default, so that a later change to one node does not rewrite everything before it."""
    return io.Int.Input(
        "seed", default=0, min=0, max=MAX_SEED, control_after_generate=io.ControlAfterGenerate.fixed, tooltip=tooltip
    )


def create_format_input() -> io.Input:
    return create_choice_input("format", FORMATS, "The shape of the piece. auto suits the text.")


def create_traditional_input(**options: Any) -> io.Input:
    return create_boolean_input("traditional", "Convert to traditional characters, by phrase.", **options)


def create_keep_input(**options: Any) -> io.Input:
    tooltip = "Characters that must not be converted, such as 余 where it means I."
    return create_string_input("keep", tooltip, advanced=True, **options)


def create_invent_input(**options: Any) -> io.Input:
    tooltip = "Let 草书 borrow the 楷书 form of a character that it lacks."
    return create_boolean_input("invent", tooltip, advanced=True, **options)


def create_taiwan_input() -> io.Input:
    tooltip = "Use Taiwan's standard character shapes, as in 骨 and 過."
    return create_boolean_input("taiwan", tooltip, optional=True, advanced=True)


def create_exact_strokes_input() -> io.Input:
    tooltip = "Keep every stroke of the standard form, with no abbreviations in 行书, as for signs and teaching."
    return create_boolean_input("exact_strokes", tooltip, optional=True, advanced=True)


def create_inscription_input() -> io.Input:
    return create_string_input("inscription", "落款: a date, a place and a name, in smaller characters.")


def create_seals_input() -> io.Input:
    return create_string_input("seals", "The texts of the name seals, with a space between them.")


def create_paper_inputs(default: str = "宣纸") -> list[io.Input]:
    """Return the `paper` and `ink` inputs. `default` is a key of `PAPERS`."""
    papers = {default: PAPERS[default]} | PAPERS
    return [create_choice_input("paper", papers, "The background. For ControlNet, choose white."), create_ink_input()]


def create_paper_color_input() -> io.Input:
    tooltip = "A color, such as navy, 红色 or #f0e0c0, that replaces the chosen paper."
    return create_string_input("paper_color", tooltip, optional=True, advanced=True)


def create_ink_input() -> io.Input:
    return create_string_input("ink", "A color, such as gold, 红色 or #1a2b3c. If it is empty, it suits the paper.")


def create_texture_inputs() -> list[io.Input]:
    """Return the inputs that are named after the fields of `InkSettings`."""
    return [
        create_automatic_input("dryness", 1, "Dry brush (飞白): 0 is solid ink, and 1 is very dry.", optional=True),
        create_automatic_input("bleed", 1, "0 gives crisp edges, and 1 very wet ones.", optional=True, advanced=True),
        create_automatic_input("ink_tone", 1, "0 is pale gray, and 1 dense black.", optional=True, advanced=True),
    ]


def create_size_inputs(**options: Any) -> list[io.Input]:
    tooltip = "In pixels. 0 follows from the piece's shape."
    return [
        io.Int.Input(side, default=0, min=0, max=MAX_SIDE, step=8, tooltip=tooltip, **options)
        for side in ("width", "height")
    ]


def create_keep_lines_input(**options: Any) -> io.Input:
    return create_boolean_input("keep_lines", "Start a new column at each line break.", **options)


def create_page_size_input(default: str) -> io.Input:
    return create_string_input("page_size", "Such as A4, A3 landscape, 90x55mm, 四尺对开 or 三尺斗方.", default)


def create_title_input(**options: Any) -> io.Input:
    return create_string_input("title", "横批, over a couplet.", **options)

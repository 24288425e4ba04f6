"""The style picker, and the resolution of a node's prompt."""

from collections.abc import Iterable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

from comfy_api.latest import io

from calli_model import defaults
from calli_model.config import ModelConfig
from calli_model.messages import translate
from calli_model.prompt.vocabulary import INK_ATTRIBUTES, SCRIPTS, get_english_name
from calli_model.serialization.safetensors_file import SafetensorsFile

from .base import CalliNode, NodeResult, attribute_errors_to, create_schema

if TYPE_CHECKING:
    from calli_model.pipeline import CalliPipeline

DEFAULT_PROMPT = "楷书 颜真卿"
_AUTO, _NONE = "auto", "none"


def _format_label(name: str) -> str:
    english_name = get_english_name(name)
    return name if english_name == name else f"{name} {english_name}"


def _parse_label(label: str) -> str:
    """Return the Chinese name in a combo's value, or "" for the values that choose nothing."""
    return "" if label in (_AUTO, _NONE) else label.partition(" ")[0]


@cache
def get_scripts_by_calligrapher() -> Mapping[str, list[str]]:
    """Return the combo values of the bundled checkpoint's styles, by script, each with those of its scripts."""
    header = SafetensorsFile(defaults.CHECKPOINT, "checkpoint").header
    styles = ModelConfig.from_json(header["config"]).get_prompt_styles()
    names = sorted(styles, key=lambda name: list(SCRIPTS).index(styles[name][0]))
    return {_format_label(name): [_format_label(script) for script in styles[name]] for name in names}


def build_style_prompt(
    script: str = _AUTO,
    calligrapher: str = _AUTO,
    second_calligrapher: str = _NONE,
    blend: float = 0.5,
    **attributes: str,
) -> str:
    """Return the prompt for Calli Style's widget values. It is empty if they choose nothing."""
    from calli_model.prompt.builder import build_prompt

    degrees = {name: 1.0 for name in map(_parse_label, attributes.values()) if name}
    return build_prompt(
        _parse_label(script), _parse_label(calligrapher), _parse_label(second_calligrapher), float(blend), degrees
    )


def resolve_prompt(pipe: "CalliPipeline", prompt: str, input_id: str = "prompt") -> tuple[str, list[str]]:
    """Validate a prompt. Return it, with the default applied, and a warning for each LoRA that it overrides."""
    prompt = prompt.strip() or ("" if pipe.loras else DEFAULT_PROMPT)
    with attribute_errors_to(input_id):
        style, _ = pipe.parse_prompt(prompt)
    return prompt, [
        translate(
            "The LoRA {name} is unused, because the prompt names another calligrapher. Empty the prompt to use it.",
            name=lora.name,
        )
        for lora, _ in pipe.loras
        if lora.name not in style.requested.style_weights
    ]


def _create_combo(name: str, first_option: str, names: Iterable[str], tooltip: str, **options: Any) -> io.Input:
    return io.Combo.Input(name, options=[first_option, *names], default=first_option, tooltip=tooltip, **options)


class CalliStyle(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        calligraphers = get_scripts_by_calligrapher()
        return create_schema(
            "CalliStyle",
            "Calli Style",
            "",
            "Choose a script, a calligrapher and attributes by their specimens, and get a prompt.",
            search_aliases=["calligrapher", "script", "书家", "书法家", "书体", "风格", *SCRIPTS],
            inputs=[
                _create_combo("script", _AUTO, map(_format_label, SCRIPTS), "auto is the calligrapher's usual script."),
                _create_combo(
                    "calligrapher",
                    _AUTO,
                    calligraphers,
                    "Click a specimen to choose. auto names nobody, so a connected LoRA writes.",
                    extra_dict={"calli_scripts": calligraphers},
                ),
                _create_combo("second_calligrapher", _NONE, calligraphers, "A calligrapher to blend with the first."),
                io.Float.Input(
                    "blend", default=0.5, min=0, max=1, step=0.05, tooltip="The second calligrapher's weight."
                ),
                _create_combo("stroke_weight", _AUTO, map(_format_label, "粗细"), "Bolder or thinner strokes."),
                _create_combo("proportions", _AUTO, map(_format_label, "扁长"), "Wider or taller characters."),
                _create_combo("surface", _AUTO, [_format_label("碑刻")], "Edges that are worn as on a stone stele."),
                _create_combo("brush", _AUTO, map(_format_label, INK_ATTRIBUTES), "Dry, wet, dense or pale ink."),
            ],
            outputs=[io.String.Output("prompt", tooltip="Connect it to any prompt input.")],
        )

    @classmethod
    def run(cls, **choices: Any) -> NodeResult:
        return NodeResult(build_style_prompt(**choices))


NODES = [CalliStyle]

"""The commands that only print text: `calli join` and `calli styles`."""

from collections.abc import Sequence
from pathlib import Path

import click

from .. import defaults
from ..messages import translate
from ..options import ARRANGEMENTS
from .common import checkpoint_option, lora_option, parse_lora_arguments
from .options import format_choices


@click.command(help=translate("Print the text for a new character of two parts. FIRST is left, above or outside."))
@click.argument("first")
@click.argument("second")
@click.option("--as", "arrangement", default="beside", help=f"{format_choices(ARRANGEMENTS)}.")
def join(first: str, second: str, arrangement: str) -> None:
    from ..text.ids_composition import build_ids

    click.echo(build_ids(first, second, arrangement))


def _read_styles(checkpoint: Path | None, loras: Sequence[str]) -> dict[str, list[str]]:
    """Each style's scripts, from the files' headers alone, so that torch is not imported."""
    from ..config import ModelConfig
    from ..serialization.safetensors_file import SafetensorsFile

    file = SafetensorsFile(checkpoint or defaults.CHECKPOINT, "checkpoint")
    with file.convert_read_errors():
        scripts_by_style = ModelConfig.from_json(file.header["config"]).get_prompt_styles()
    for path, _ in parse_lora_arguments(loras):
        lora = SafetensorsFile(path, "LoRA")
        with lora.convert_read_errors():
            scripts_by_style[lora.header["name"]] = [lora.header["script"]]
    return scripts_by_style


@click.command(help=translate("List the scripts, styles and attributes that prompts may name."))
@lora_option
@checkpoint_option
def styles(loras: Sequence[str], checkpoint: Path | None) -> None:
    from ..prompt.vocabulary import ATTRIBUTES, INK_ATTRIBUTES, SCRIPTS, STYLE_ALIASES, get_english_name

    def format_names(names: Sequence[str]) -> str:
        return ", ".join(f"{name} {get_english_name(name)}" for name in names)

    scripts_by_style = _read_styles(checkpoint, loras)
    for script in SCRIPTS:
        click.echo(f"{script}  {get_english_name(script)}")
        for style in (style for style, scripts in scripts_by_style.items() if script in scripts):
            english_name = get_english_name(style) if style in STYLE_ALIASES else ""
            click.echo(f"    {style:\u3000<5}{english_name}".rstrip())
    click.echo(translate("Attributes: {names}", names=format_names(list(ATTRIBUTES))))
    click.echo(translate("Ink: {names}", names=format_names(list(INK_ATTRIBUTES))))
    click.echo(translate("Any script combines with any style, and two styles blend."))

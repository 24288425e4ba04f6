"""`calli write`."""

from typing import TYPE_CHECKING

import click

from ..messages import translate
from . import options
from .arguments import Arguments
from .common import print_warnings

if TYPE_CHECKING:
    from ..conditioning import Conditioning
    from ..pipeline import CalliPipeline


@click.command(help=translate("Write TEXT. Give - to read it from standard input."))
@click.argument("text", required=False)
@options.prompt_option
@options.text_file_option
@options.writing_options
@options.piece_options
def write(prompt: str, seed: int, structure: float, exact_strokes: bool, **_: object) -> None:
    from .piece_job import PieceJob

    arguments = Arguments()
    index, font = arguments.read_text(), arguments.load_font()
    job = PieceJob(arguments, [character.char for character in index.characters])

    def encode(pipe: "CalliPipeline") -> "Conditioning":
        conditioning = pipe.encode_text(index, prompt, seed, structure, font, exact_strokes=exact_strokes)
        if not arguments.inscription_prompt:  # which may be in another script
            _check_script_options(arguments, conditioning.style.script)
        return conditioning

    job.run(encode)


def _check_script_options(arguments: Arguments, script: str) -> None:
    """Refuse or report the options that cannot affect a text in `script`."""
    if script not in ("草书", "篆书"):  # these two always convert the text
        arguments.require(["keep"], "traditional", "seals", "leading_seal")
    if arguments.invent and script != "草书":
        print_warnings([translate("--invent has no effect in {script}. It applies only to 草书.", script=script)])

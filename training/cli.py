"""The `calli-train` command. Each subcommand imports its libraries only when it runs."""

import json
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import click

from calli_model import defaults
from calli_model.cli.app import CONTEXT
from calli_model.cli.common import (
    FILE,
    checkpoint_options,
    load_pipeline,
    print_paths,
    print_warnings,
    run_command_group,
    seed_option,
    show_progress,
)
from calli_model.errors import CalliError
from calli_model.messages import get_system_language, set_language, translate
from calli_model.serialization.atomic_write import check_outputs_are_not_inputs, write_atomically

from .base.settings import PRESET_NAMES, STAGES, BaseSettings
from .evaluation.settings import SECTIONS, EvaluationSettings
from .segmentation.command import train_segmenter

_COUNT = click.IntRange(1)


@click.group(context_settings=CONTEXT)
def train() -> None:
    """Train and measure Calli's models."""


@train.command()
@click.argument("sources", nargs=-1, type=FILE)
@click.option("--output", "-o", type=FILE, required=True, help="The shards' directory. Sources add to what it holds.")
@click.option("--exclude", multiple=True, help="A style to leave out. Repeat for more.")
@click.option("--guide", "checkpoint", type=FILE, help="A checkpoint whose deformation model starts the registration.")
def prepare(sources: Sequence[Path], output: Path, exclude: Sequence[str], checkpoint: Path | None) -> None:
    """Convert directories or zips of images to shards. With no SOURCES, only register the references again."""
    from .data.prepare import prepare_glyphs
    from .data.reference_registration import register_dataset
    from .data.shards import list_shards, load_shards

    if sources:
        count, warnings = prepare_glyphs(sources, output, exclude)
        print_warnings(warnings)
        click.echo(translate("{count:,} glyphs stored", count=count))
    if unlabeled := load_shards(list_shards(output)).filter_chars(lambda char: not char):
        warning = translate("{count:,} glyphs have no label, so only the generator can use them.", count=len(unlabeled))
        print_warnings([warning])
    click.echo(translate("{count:,} glyphs registered to a reference", count=register_dataset(output, checkpoint)))


@train.command()
@click.argument("data_directory", metavar="DATA", type=FILE)
@click.option("--output", "-o", "output_directory", type=FILE, required=True, help="A run already here is resumed.")
@click.option("--only", "stage", type=click.Choice(STAGES), help="The network to train. Default: ink and structure.")
@click.option("--preset", type=click.Choice(PRESET_NAMES), default=BaseSettings.preset, help="A new network's size.")
@click.option("--init", "initial_checkpoint", type=FILE, help="Weights to continue from; the teacher in distillation.")
@click.option("--samples", "sample_count", type=_COUNT, help="The run's length, which sets the learning-rate schedule.")
@click.option("--minutes", type=click.FloatRange(0), default=math.inf, help="Save and stop after this long.")
@click.option("--decay-by-time", is_flag=True, help="Finish the learning-rate schedule within --minutes.")
@click.option("--batch", "batch_size", type=_COUNT, help="Glyphs in a step, for each process.")
@click.option("--learning-rate", type=click.FloatRange(0, min_open=True), help="At its peak.")
@click.option("--save-every", type=_COUNT, default=BaseSettings.save_every, help="Steps between validations and saves.")
@click.option("--seed", type=click.IntRange(0, 2**63), default=0, help="Of the weights and the batches.")
@click.option("--bert", default=BaseSettings.bert, help="A new ink model's text encoder: a model name or a directory.")
@click.option("--downloads", "downloads_directory", type=FILE, help="For the recognizer: where ids_lv2.txt is.")
@click.option("--min-glyphs", type=_COUNT, default=BaseSettings.min_glyphs, help="That a style needs to get a name.")
@click.option("--workers", "worker_count", type=click.IntRange(0), default=0, help="Data-loading processes, for a GPU.")
@click.option("--compile", is_flag=True, help="Use torch.compile. It needs a C++ compiler, and pays on long runs.")
@click.option("--cuda-graph", is_flag=True, help="For the generator: replay each step as a CUDA graph.")
def base(**options: Any) -> None:
    """Train a network on the shards in DATA. Each has its own default length, batch size and learning rate."""
    settings = BaseSettings(**options)

    from .base.run import train_base

    print_paths([train_base(settings)])


@train.command()
@click.argument("source", metavar="SAMPLES", type=FILE)
@click.option("--name", required=True, help="The word that will select this style in prompts.")
@click.option("--script", required=True, help="The samples' script: 楷书, 行书, 草书, 隶书 or 篆书.")
@click.option("--output", "-o", type=FILE, required=True, help="The LoRA. Two preview images are saved beside it.")
@click.option("--text", default="", help="What the pages say, or which of a font's characters to learn from.")
@click.option("--direction", default="columns", help="How a page reads: columns or rows.")
@click.option("--steps", default=0, help="0 chooses by the number of samples.")
@click.option("--rank", default=4, help="Of the matrices.")
@seed_option
@checkpoint_options
def lora(
    source: Path,
    name: str,
    script: str,
    output: Path,
    text: str,
    direction: str,
    checkpoint: Path | None,
    device: str | None,
    **training_options: int,
) -> None:
    """Learn a style from SAMPLES: a directory or zip of images, a page, or a font file."""
    from calli_model.export.saving import save_image

    from .lora.samples import load_samples

    if output.suffix != ".safetensors":
        raise CalliError(translate("A LoRA is a safetensors file. End its name in .safetensors."))
    preview_path, sheet_path = (output.with_name(f"{output.stem}-{suffix}.png") for suffix in ("samples", "sheet"))
    inputs = [source, checkpoint or defaults.CHECKPOINT, *source.glob("**/*")]
    check_outputs_are_not_inputs(inputs, [output, preview_path, sheet_path])
    with show_progress(translate("Reading")) as progress:
        sample_set = load_samples(source, text, direction, script, progress=progress)
    print_warnings(sample_set.warnings)
    save_image(sample_set.render_preview(), preview_path)  # first, so that the labels can be checked during training

    from .lora.workflow import create_lora

    pipe = load_pipeline(checkpoint, device)
    # Entering the context creates the temporary file, so an unwritable path fails before training.
    with write_atomically(output) as temporary_path, show_progress(translate("Training")) as progress:
        result = create_lora(pipe, sample_set.samples, name, script, progress=progress, **training_options)
        result.lora.save(temporary_path)
    print_warnings(result.warnings)
    save_image(result.comparison_sheet, sheet_path)
    print_paths([output, preview_path, sheet_path])


@train.command("eval")
@click.argument("data_directory", metavar="DATA", type=FILE)
@click.option("--output", "-o", "output_directory", type=FILE, required=True, help="For results.json and index.html.")
@click.option(
    "--split", type=click.Choice(["validation", "test"]), default="test", help="Tune on validation; report on test."
)
@click.option(
    "--only", "sections", type=click.Choice(SECTIONS), multiple=True, default=SECTIONS, help="Repeat for more sections."
)
@click.option(
    "--per-style",
    "--per-hand",
    "glyphs_per_style",
    type=_COUNT,
    default=EvaluationSettings.glyphs_per_style,
    help="Glyphs scored for each style and script, at most.",
)
@click.option(
    "--classifier-steps",
    type=_COUNT,
    default=EvaluationSettings.classifier_steps,
    help="To train the style classifier.",
)
@click.option(
    "--few-shot",
    "few_shot_sets",
    type=(FILE, str),
    multiple=True,
    metavar="SAMPLES SCRIPT",
    help="A new style to learn and score.",
)
@click.option(
    "--shots",
    "shot_counts",
    type=_COUNT,
    multiple=True,
    default=EvaluationSettings.shot_counts,
    help="How many samples to learn it from.",
)
@click.option("--earlier", "earlier_checkpoint", type=FILE, help="An ancestor checkpoint to train one more LoRA on.")
@checkpoint_options
def run_evaluation(checkpoint: Path | None, device: str | None, **options: Any) -> None:
    """Score a checkpoint on the held-out characters in DATA. It needs the `eval` extra."""
    try:
        from .evaluation.run import evaluate

        print_paths([evaluate(load_pipeline(checkpoint, device), EvaluationSettings(**options))])
    except ModuleNotFoundError as error:
        raise CalliError(
            translate('Evaluation needs {module}. Install it with: pip install ".[eval]"', module=error.name)
        ) from error


@train.command()
@click.option("--output", "-o", type=FILE, help="A JSON file for the timings.")
@click.option("--full", is_flag=True, help="Also time a font of 6,763 characters and LoRA training: several minutes.")
@click.option("--comfyui", type=FILE, help="A ComfyUI checkout, to time the nodes in.")
@click.option("--peer", type=FILE, help="A Python script that runs another generator and prints its seconds per glyph.")
def bench(output: Path | None, full: bool, comfyui: Path | None, peer: Path | None) -> None:
    """Time each feature through the library, the command and the nodes, beside unoptimized sampling."""
    from .bench import commands, library, nodes
    from .bench.timing import Timing

    check_outputs_are_not_inputs(filter(None, [peer]), filter(None, [output]))
    pipe = load_pipeline(None, "cpu")
    interfaces: dict[str, Iterable[Timing]] = {
        "library": library.run_benchmarks(pipe),
        "command": commands.run_benchmarks(pipe, full),
        "nodes": nodes.run_benchmarks(comfyui, full) if comfyui else (),
        "peer": map(commands.time_peer, filter(None, [peer])),
    }
    rows = []
    for interface, timings in interfaces.items():
        for timing in timings:
            rows.append({"interface": interface, **timing._asdict()})
            memory = f", {timing.gigabytes:.2f} GB" if timing.gigabytes else ""
            click.echo(f"{timing.seconds * 1000:10.1f} ms  {interface}: {timing.name}{memory}")
    if output:
        with write_atomically(output) as temporary_path:
            temporary_path.write_text(json.dumps(rows, indent=2, ensure_ascii=False), "utf-8")


@train.command()
@click.argument("downloads", type=FILE)
@click.argument("seal", type=FILE)
@click.option("--output", "-o", type=FILE, required=True, help="The directory for the reference files.")
@click.option(
    "--only", type=click.Choice(["fonts", "running", "seal", "conversion", "components"]), help="Run this step alone."
)
def forms(downloads: Path, seal: Path, output: Path, only: str | None) -> None:
    """Build the reference files from the sources in DOWNLOADS and the seal script images in SEAL."""
    from .references.build import build_references

    for line in build_references(downloads, seal, output, only):
        click.echo(line)


train.add_command(train_segmenter)


def main() -> None:
    set_language(get_system_language())
    run_command_group(train)

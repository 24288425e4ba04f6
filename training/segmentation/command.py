"""`calli-train segmenter`."""

from collections.abc import Sequence
from pathlib import Path

import click

from calli_model.cli.common import FILE, print_warnings
from calli_model.messages import translate


@click.command("segmenter", help=translate("Train the page segmentation network on glyphs from the DATA_SETS."))
@click.argument("data_sets", nargs=-1, required=True, type=FILE)
@click.option("--output", "-o", type=FILE, required=True, help=translate("The directory for the weights and state."))
@click.option("--backgrounds", type=FILE, help=translate("A directory of scans, whose paper is used as backgrounds."))
@click.option("--frequency-text", type=FILE, help=translate("A text file that sets how often each character occurs."))
@click.option("--samples", type=click.IntRange(1), default=52_800, help=translate("The number of training tiles."))
def train_segmenter(
    data_sets: Sequence[Path], output: Path, backgrounds: Path | None, frequency_text: Path | None, samples: int
) -> None:
    from calli_model.cli.arguments import read_text_file
    from calli_model.imaging.image_io import list_image_files

    from ..data.sources import read_source
    from ..loop import LoopSettings, run_training
    from .task import SegmentationTask, load_backgrounds, load_styles

    scan_paths, warnings = list_image_files([backgrounds] if backgrounds else [])
    sources = [read_source(path) for path in data_sets]
    print_warnings(warnings + [warning for _, source_warnings in sources for warning in source_warnings])
    text = read_text_file(frequency_text) if frequency_text else ""
    styles = load_styles((sample for source_samples, _ in sources for sample in source_samples), text)
    task = SegmentationTask(styles, load_backgrounds(scan_paths), output / "segmenter.safetensors")
    settings = LoopSettings(
        sample_count=samples, batch_size=16, learning_rate=6e-3, warmup_steps=60, decay_fraction=0.7, ema_decay=0
    )
    run_training(task, settings, output / "state.safetensors")
    click.echo(task.output_path)

"""Run as `python -m training.ink_texture SCANS -o shape-upscaler.safetensors`."""

from pathlib import Path

import click

from calli_model.rendering.shape_upscaler import FILE_KIND
from calli_model.serialization.safetensors_file import save_safetensors_file
from training.loop import LoopSettings, run_training

from .task import ShapeUpscalerTask


@click.command()
@click.argument("scan_directory", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--output", "-o", "output_path", required=True, type=click.Path(dir_okay=False, path_type=Path))
@click.option("--samples", "sample_count", default=30_000_000, type=click.IntRange(1), show_default=True)
def train_shape_upscaler(scan_directory: Path, output_path: Path, sample_count: int) -> None:
    """Train on the scans that SCAN_DIRECTORY/metadata.csv lists, with the columns file_name and char_px."""
    settings = LoopSettings(
        sample_count=sample_count, batch_size=2048, learning_rate=4e-3, decay_fraction=0.7, ema_decay=0.99
    )
    network = run_training(ShapeUpscalerTask(scan_directory), settings).ema_network
    arrays = {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}
    save_safetensors_file(output_path, FILE_KIND, arrays, {})


if __name__ == "__main__":
    train_shape_upscaler()

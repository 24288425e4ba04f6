"""Image grids and metric curves."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw

from calli_model.serialization.atomic_write import write_atomically
from calli_model.types import Array

_LABEL_WIDTH = 110  # px


def render_image_grid(rows: Sequence[Sequence[Array]], cell_size: int = 112) -> Image.Image:
    """Draw squares of ink from 0 to 1, black on white."""
    grid = np.zeros((len(rows), cell_size, max(map(len, rows)), cell_size), np.float32)
    for y, row in enumerate(rows):
        for x, ink in enumerate(row):
            grid[y, :, x] = cv2.resize(ink.astype(np.float32), (cell_size, cell_size), interpolation=cv2.INTER_AREA)
    return Image.fromarray((255 - grid.clip(0, 1) * 255).astype(np.uint8).reshape(len(rows) * cell_size, -1))


def render_labeled_grid(rows: Mapping[str, Sequence[Array]], cell_size: int) -> Image.Image:
    """Draw an image grid with a short Latin label left of each row."""
    grid = render_image_grid(list(rows.values()), cell_size)
    image = Image.new("L", (grid.width + _LABEL_WIDTH, grid.height), 255)
    image.paste(grid, (_LABEL_WIDTH, 0))
    for index, label in enumerate(rows):
        ImageDraw.Draw(image).text((10, (index + 0.5) * cell_size), label, 90, anchor="lm", font_size=22)
    return image


def save_comparison_grid(path: Path, batches: Sequence[Array], column_count: int = 14) -> None:
    """Save (N, size, size) `batches` so that the items with the same index lie above one another."""
    rows = [
        list(batch[start : start + column_count])
        for start in range(0, len(batches[0]), column_count)
        for batch in batches
    ]
    with write_atomically(path) as temporary_path:
        render_image_grid(rows).save(temporary_path)


def save_metric_curves(path: Path, history: Sequence[dict[str, float]]) -> None:
    from matplotlib.figure import Figure

    figure = Figure(layout="constrained")
    axes = figure.subplots()
    for name in sorted(history[-1].keys() - {"samples"}):
        points = [(row["samples"], row[name]) for row in history if name in row]
        axes.plot(*zip(*points, strict=True), marker=".", label=name)
    axes.set(xlabel="samples", yscale="log")
    axes.legend()
    with write_atomically(path) as temporary_path:
        figure.savefig(temporary_path)

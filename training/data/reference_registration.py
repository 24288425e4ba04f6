"""Pair real glyphs with the reference skeletons of their characters. The deformation model learns from the pairs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from pathlib import Path

import cv2
import numpy as np
import torch

from calli_model.model import CalliModel
from calli_model.models.deformation_model import StrokeBatch, get_structure_weights
from calli_model.references.lookup import get_exact_reference
from calli_model.serialization.checkpoint import load_checkpoint
from calli_model.serialization.safetensors_file import save_safetensors_file
from calli_model.skeleton.strokes import (
    CANVAS_SIZE,
    SKELETON_EXTENT,
    Strokes,
    compute_bounds,
    compute_distance_transform,
    draw_strokes,
    simplify_stroke,
)
from calli_model.structure.control_points import displace_strokes, normalize_strokes, sample_control_points
from calli_model.types import Array

from ..parallel import map_in_parallel
from .point_registration import BLUR_SCHEDULE, align_moments, compute_registration_error, register, sample_point_cloud
from .shards import (
    REGISTRATION_COLUMNS,
    Label,
    StoredGlyph,
    get_registration_path,
    list_shards,
    load_shards,
    pack_ragged,
    pack_skeletons,
    quantize_points,
)
from .split import get_variants

_BATCH_SIZE = 16  # a batch's matrices then fit in the processor's cache


@dataclass
class Registration:
    char: str  # the variant that fitted best: labels are simplified, and glyphs mostly traditional
    has_stroke_order: bool
    control_points: Array  # (strokes, points, 2), on the normalized reference
    target_points: Array  # the same points on the real glyph, normalized alike
    strokes: Strokes  # the whole reference on the real glyph, in the glyph's coordinates
    error: float


@torch.no_grad()
def register_references(
    labels: Sequence[Label], skeletons: Sequence[Strokes], model: CalliModel | None = None
) -> list[Registration | None]:
    """Register each label's reference to its skeleton. A trained `model` gives a better start, and better fits."""
    groups = defaultdict(list)
    for index, label in enumerate(labels):
        # The references of 篆书 are these very glyphs.
        for char in get_variants(label.char) if label.char and label.script != "篆书" else ():
            if reference := get_exact_reference(char, label.script):
                strokes = normalize_strokes(reference.strokes, reference.has_stroke_order)
                groups[len(strokes), reference.has_stroke_order].append((index, char, strokes))
    best: list[Registration | None] = [None] * len(labels)
    for (stroke_count, has_stroke_order), group in groups.items():
        for batch in batched(group, _BATCH_SIZE):
            indices, _, references = zip(*batch, strict=True)
            points = [sample_control_points(strokes) for strokes in references]
            point_count = min(80 + 10 * stroke_count, 256)
            targets = torch.from_numpy(np.stack([sample_point_cloud(skeletons[i], point_count) for i in indices]))
            inputs = StrokeBatch.collate(points, [has_stroke_order] * len(points))
            initial, blurs = inputs.control_points, BLUR_SCHEDULE
            if model and model.structure:
                styles = [labels[index].get_style_condition(model.config) for index in indices]
                weights = torch.tensor([get_structure_weights(style, model.config) for style in styles])
                initial, blurs = initial + model.structure(inputs, weights)[0], blurs[2:]
            registered = register(align_moments(initial, targets), targets, has_stroke_order, blurs)
            errors = compute_registration_error(registered, targets).tolist()
            for (index, char, strokes), before, after, error in zip(
                batch, points, registered.numpy(), errors, strict=True
            ):
                if (previous := best[index]) is None or error < previous.error:
                    center, size = compute_bounds(list(after))
                    target = (after - center) * (SKELETON_EXTENT / max(size.max(), 0.1)) + 0.5
                    displaced = displace_strokes(strokes, after - before)
                    best[index] = Registration(char, has_stroke_order, before, target, displaced, error)
    return best


def _is_inlier(registration: Registration, glyph: StoredGlyph) -> bool:
    """Whether the registered strokes stay on the glyph's ink and cover all of its skeleton."""
    if registration.error > 0.035:
        return False
    ink = glyph.read_ink()
    registered, traced = (draw_strokes(each, CANVAS_SIZE) > 0 for each in (registration.strokes, glyph.read_strokes()))
    off_ink = compute_distance_transform(ink)[registered]
    uncovered = compute_distance_transform(registered)[traced] - compute_distance_transform(~ink)[traced]
    return bool(
        registered.any()
        and (off_ink > 2.5).mean() < 0.012
        and off_ink.max() < 5.5
        and (uncovered > 4).mean() < 0.02
        and uncovered.max() < 11
    )


def _register_shard(job: tuple[Path, Path | None]) -> int:
    path, checkpoint = job
    torch.set_num_threads(cv2.getNumThreads())  # one in a worker process
    glyphs, model = list(load_shards([path])), load_checkpoint(checkpoint) if checkpoint else None
    results = register_references([glyph.label for glyph in glyphs], [glyph.read_strokes() for glyph in glyphs], model)
    pairs = [(glyph, result) for glyph, result in zip(glyphs, results, strict=True) if result]
    if pairs:
        rows = np.array(
            [
                (
                    ord(result.char),
                    result.has_stroke_order,
                    len(result.strokes),
                    result.error,
                    _is_inlier(result, glyph),
                )
                for glyph, result in pairs
            ],
            list(REGISTRATION_COLUMNS.values()),
        )
        points = [quantize_points(np.stack([result.control_points, result.target_points], 1)) for _, result in pairs]
        skeletons = [[simplify_stroke(stroke, 0.3 / CANVAS_SIZE) for stroke in result.strokes] for _, result in pairs]
        arrays = {
            "glyph": np.array([glyph.index for glyph, _ in pairs], np.int32),
            **{key: rows[key] for key, _ in REGISTRATION_COLUMNS.values()},
            **pack_ragged("handles", points),
            **pack_skeletons(skeletons),
        }
        save_safetensors_file(get_registration_path(path), "fits", arrays, {})
    return len(pairs)


def register_dataset(directory: Path, checkpoint: Path | None = None) -> int:
    """Register every shard in `directory`. Return the number of glyphs that have a reference."""
    return sum(map_in_parallel(_register_shard, [(path, checkpoint) for path in list_shards(directory)], "Registering"))

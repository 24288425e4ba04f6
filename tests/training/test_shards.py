import numpy as np
import pytest

from calli_model.references.lookup import get_exact_reference
from calli_model.skeleton.strokes import transform_points
from calli_model.structure.control_points import normalize_strokes
from training.data.ink_batches import InkBatchSampler
from training.data.reference_registration import register_references
from training.data.shards import Label, load_glyphs


def test_prepare_splits_by_character_and_registers_references(shard_directory):
    validation = load_glyphs(shard_directory, "validation")
    expected = {(char, script) for char in "永鼻" for script in ("楷书", "隶书")}
    assert {(glyph.label.char, glyph.label.script) for glyph in validation} == expected
    assert all(glyph.registration.error < 0.02 and glyph.read_ink().shape == (256, 256) for glyph in validation)


def test_unlabeled_glyphs_are_stored_but_loaded_only_on_request(shard_directory):
    assert len(load_glyphs(shard_directory, "train")) == 12
    (glyph,) = load_glyphs(shard_directory, "train", include_unlabeled=True).filter_chars(lambda char: not char)
    assert (glyph.label, glyph.registration) == (Label("", "草书", "甲"), None)


def test_registration_finds_the_variant_and_the_strokes():
    strokes = normalize_strokes(get_exact_reference("東", "楷书").strokes, True)
    target = transform_points(strokes, lambda points: points * (1, 0.7) + 0.15 * points[:, ::-1] ** 2 * (0, 1))
    (registration,) = register_references([Label("东", "隶书", "")], [target])
    assert registration.char == "東"
    assert max(np.abs(a[[0, -1]] - b[[0, -1]]).max() for a, b in zip(registration.strokes, target, strict=True)) < 0.04


def test_simple_characters_are_sampled_more_often_within_each_style(pipe, shard_directory):
    dataset = load_glyphs(shard_directory, "train")
    rows = InkBatchSampler(dataset, pipe.config).row_sampler(20_000, np.random.default_rng(0))
    labels = [(glyph.label.style, glyph.label.char) for glyph in dataset]
    frequencies = dict(zip(labels, np.bincount(rows) / len(rows), strict=True))
    assert frequencies["甲", "人"] > 2 * frequencies["甲", "春"]
    assert sum(value for (style, _), value in frequencies.items() if style == "甲") == pytest.approx(0.5, abs=0.02)

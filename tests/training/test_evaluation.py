import json

import cv2
import numpy as np
import pytest
import torch
from conftest import run_train_command
from PIL import Image
from transformers import Dinov2Config, Dinov2Model

from calli_model.references.lookup import get_exact_reference
from calli_model.skeleton.strokes import draw_strokes
from training.evaluation import pretrained_metrics, style_classifier
from training.evaluation.distribution_metrics import compute_frechet_distance, run_linear_probe
from training.evaluation.metrics import (
    compute_extra_stroke_fraction,
    compute_reconstruction_metrics,
    compute_stroke_width,
    dilate_skeleton,
)
from training.evaluation.style_classifier import LabeledThumbnail, StyleClassifier, create_thumbnail


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(style_classifier, "_BATCH_SIZE", 8)


def get_strokes(char):
    return get_exact_reference(char, "楷书").strokes


def draw_ink(char, width):
    return draw_strokes(get_strokes(char), 256, width) > 127


def test_an_added_stroke_is_measured():
    strokes = get_strokes("犬")
    assert compute_extra_stroke_fraction(dilate_skeleton(strokes), strokes) == 0
    assert compute_extra_stroke_fraction(dilate_skeleton(strokes), strokes[:3]) > 0.04


def test_reconstruction_metrics_of_equal_and_shifted_ink():
    ink = dilate_skeleton(get_strokes("永"))
    assert compute_reconstruction_metrics([ink], [ink]) == {"L1": 0, "RMSE": 0, "SSIM": 1, "IoU": 1}
    assert compute_reconstruction_metrics([np.roll(ink, 8, 0)], [ink])["IoU"] < 0.7


@pytest.mark.parametrize("width", [8, 16])
def test_stroke_width_of_a_long_bar(width):
    bar = cv2.rectangle(np.zeros((256, 256), np.uint8), (10, 100, 236, width), 1, -1)
    assert compute_stroke_width([bar]) == pytest.approx(width, rel=0.08)


def test_the_frechet_distance_of_a_shift_is_its_square():
    features = torch.randn(200, 4, generator=torch.Generator().manual_seed(0))
    assert compute_frechet_distance(features, features + 1.5) == pytest.approx(9, abs=1e-3)


@pytest.mark.parametrize(("shift", "expected"), [(0, 0.5), (3, 1)])
def test_the_probe_is_at_chance_only_for_equal_distributions(shift, expected):
    first, second = torch.randn(2, 300, 8, generator=torch.Generator().manual_seed(0))
    chars = [chr(0x4E00 + index // 2) for index in range(300)]
    assert run_linear_probe(first, second + shift, chars).mean() == pytest.approx(expected, abs=0.06)


def test_the_classifier_generalizes_to_other_characters(tmp_path):
    torch.manual_seed(0)
    styles = {"thin": ("楷书", 4), "bold": ("隶书", 16)}
    thumbnails = [
        LabeledThumbnail(create_thumbnail(draw_ink(char, width)), style, script)
        for style, (script, width) in styles.items()
        for char in "山水人天春江"
    ]
    classifier, restored = StyleClassifier(list(styles)), StyleClassifier(list(styles))
    classifier.fit(thumbnails, 30)
    classifier.save(path := tmp_path / "classifier", {"glyphs": 12})
    assert not restored.restore(path, {"glyphs": 13}) and restored.restore(path, {"glyphs": 12})
    for style, (script, width) in styles.items():
        features = restored.extract_features([draw_ink(char, width) for char in "月明"])
        assert restored.predict(features) == ([style] * 2, [script] * 2)


def test_the_eval_command_scores_the_bundled_checkpoint(tmp_path, monkeypatch):
    stub = Dinov2Model(Dinov2Config(hidden_size=8, num_hidden_layers=1, num_attention_heads=1, image_size=56)).eval()
    monkeypatch.setattr(pretrained_metrics, "_load_dino", lambda: stub)
    for char in "永鼻春山":
        (directory := tmp_path / "corpus/颜真卿 楷书" / char).mkdir(parents=True)
        Image.fromarray(~draw_ink(char, 9)).save(directory / "1.png")
    run_train_command("prepare", tmp_path / "corpus", "-o", tmp_path / "shards")
    sections = [f"--only={name}" for name in ("typed", "common", "held-out", "attributes")]
    options = ["--split", "validation", "--per-hand", 2, *sections]
    run_train_command("eval", tmp_path / "shards", "-o", tmp_path / "report", *options)

    results = json.loads((tmp_path / "report/results.json").read_text("utf-8"))
    typed, held_out = results["Typed and real glyphs, by script"]["楷书"], results["Held-out characters"]
    assert (typed["glyphs"], typed["OCR"], typed["OCR of real glyphs"]) == (2, 1, 1)
    assert typed["stroke width / real"] > 1 and 0 <= typed["probe"] <= 1
    assert 0.2 < held_out["text mode"]["IoU"] < held_out["image mode"]["IoU"] < 1
    assert results["Attributes"]["楷书 粗"]["ink"] > results["Attributes"]["楷书 细"]["ink"]
    assert results["Common characters read by OCR"]["楷书"]["text mode"] == 1
    assert "data:image/png" in (tmp_path / "report/index.html").read_text("utf-8")

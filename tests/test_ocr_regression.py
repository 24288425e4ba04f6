"""An independent OCR model must read what the bundled weights write at default settings."""

import pytest

from training.evaluation.pretrained_metrics import run_ocr

TEXT = "春眠不觉晓处闻啼鸟夜来风雨声花落知多少德载静国藏"


@pytest.mark.parametrize(("prompt", "minimum_count"), [("楷书 颜真卿", 23), ("行书 王羲之", 20), ("隶书 邓石如", 20)])
def test_ocr_reads_typed_characters(pipe, prompt, minimum_count):
    predictions = run_ocr([glyph.coverage(256) > 0.5 for glyph in pipe.write(TEXT, prompt)])
    assert sum(predicted == expected for predicted, expected in zip(predictions, TEXT, strict=True)) >= minimum_count

from dataclasses import replace

import numpy as np
import pytest
from conftest import compute_iou

from calli_model import CharIndex, defaults
from calli_model.models.lora import Lora
from calli_model.references.lookup import get_exact_reference
from calli_model.references.running import LEGIBLE_CURSIVE
from calli_model.sources import checked_forms
from calli_model.sources.checked_forms import LORA_SOURCE, list_candidate_references

TEXT = "春江花月夜"


def list_candidate_sources(pipe, text, prompt, **options):
    conditioning = pipe.encode_text(CharIndex.of(text) if isinstance(text, str) else text, prompt, **options)
    return [[each.source for each in list_candidate_references(condition)] for condition in conditioning.conditions]


@pytest.fixture(scope="module")
def running_glyphs(pipe):
    return pipe.write(TEXT, "行书 王羲之")


@pytest.fixture(scope="module")
def example_lora(pipe):
    return Lora.load(defaults.EXAMPLE_LORA, pipe.base)


def test_running_script_is_written_from_running_forms(running_glyphs):
    assert sum(bool(glyph.condition.drawn_source) for glyph in running_glyphs) >= 3


def test_batch_size_does_not_change_the_choice_of_forms(pipe, running_glyphs):
    for alone, batched in zip(pipe.write(TEXT, "行书 王羲之", batch_size=1), running_glyphs, strict=True):
        assert compute_iou(alone.image(128), batched.image(128)) > 0.97


def test_rejected_forms_fall_back_to_exact_strokes(pipe, monkeypatch):
    exact = pipe.write("春江", "行书 王羲之", exact_strokes=True)
    monkeypatch.setattr(checked_forms, "check_characters", lambda _recognizer, _ink, chars: [False] * len(chars))
    for glyph, expected in zip(pipe.write("春江", "行书 王羲之"), exact, strict=True):
        assert not glyph.condition.drawn_source
        np.testing.assert_array_equal(glyph.logits, expected.logits)


@pytest.mark.parametrize(
    ("text", "prompt", "options"),
    [
        (TEXT, "行书", {"exact_strokes": True}),
        (TEXT, "行书", {"structure": 0}),
        (TEXT, "楷书", {}),
        ("己已巳未末土士日曰", "行书", {}),
        (CharIndex.of("骨過", taiwan=True), "行书", {}),
    ],
)
def test_an_exact_request_has_no_candidates(pipe, text, prompt, options):
    assert not any(list_candidate_sources(pipe, text, prompt, **options))


def test_a_repeated_character_has_several_forms(pipe):
    assert len({sources[0] for sources in list_candidate_sources(pipe, "人" * 30, "行书 米芾")}) > 1


@pytest.mark.parametrize(("style", "expected"), [("傅山", True), ("王铎", True), ("米芾", False)])
def test_only_some_styles_mix_in_cursive_forms(pipe, style, expected):
    candidates = list_candidate_sources(pipe, "天地玄黄宇宙洪荒寒暑往秋收冬山水人心月" * 3, f"行书 {style}")
    assert any(LEGIBLE_CURSIVE in sources for sources in candidates) == expected


def test_an_edit_keeps_the_running_form(pipe, running_glyphs):
    glyph = next(glyph for glyph in running_glyphs if glyph.condition.drawn_source)
    mask = np.zeros((128, 128), np.float32)
    mask[6:9, 4:14] = 1
    (edited,) = pipe.edit([glyph], "1", mask, "add")
    assert compute_iou(edited.image(128), glyph.image(128)) > 0.85


def test_a_lora_writes_its_own_sample_unless_it_is_mislabeled(pipe, example_lora, tmp_path):
    strokes = get_exact_reference("永", "楷书").strokes
    replace(example_lora, references={"永": strokes, "春": strokes}).save(tmp_path / "lora.safetensors")
    labeled, mislabeled = pipe.with_lora(tmp_path / "lora.safetensors").write("永春")
    assert labeled.condition.drawn_source == LORA_SOURCE
    assert mislabeled.condition.drawn_source != LORA_SOURCE

from dataclasses import replace

import numpy as np
import pytest
from conftest import compute_iou

from calli_model import defaults
from calli_model.models.lora import Lora


@pytest.fixture(scope="module")
def lora(pipe):
    return Lora.load(defaults.EXAMPLE_LORA, pipe.base)


def write_logits(pipe, prompt):
    return pipe.write("清", prompt, exact_strokes=True)[0].logits


@pytest.mark.parametrize("prompt", ["隶书 金农", "楷书 颜真卿"])
def test_other_styles_are_unchanged(pipe, lora, prompt):
    assert np.array_equal(pipe.with_lora(lora).write("清", prompt)[0].logits, pipe.write("清", prompt)[0].logits)


def test_a_lora_is_the_default_style(pipe, lora):
    plain, tuned = write_logits(pipe, "楷书"), pipe.with_lora(lora)
    named = write_logits(tuned, "Wen Zhengming")
    assert compute_iou(255 * (named < 0), 255 * (plain < 0)) < 0.85
    assert np.array_equal(write_logits(tuned, "楷书"), named) and np.array_equal(write_logits(tuned, ""), named)
    assert np.array_equal(write_logits(pipe.with_lora(lora, 0), "文征明"), plain)


def test_an_empty_prompt_takes_the_strongest_loras_script(pipe, lora):
    stacked = pipe.with_lora(lora, 0.3).with_lora(replace(lora, name="甲", script="隶书"), 0.7)
    assert stacked.parse_prompt("")[0].script == "隶书"


@pytest.mark.parametrize(
    ("strengths", "prompt", "expected"),
    [
        ((0.7, 0.3), "楷书", {"甲": 0.7, "乙": 0.3}),
        ((1, 1), "楷书", {"甲": 0.5, "乙": 0.5}),
        ((1, 0.5), "楷书", {"甲": 2 / 3, "乙": 1 / 3}),
        ((1.5, 0), "楷书", {"甲": 1.5}),
        ((0.8, 1), "甲", {"甲": 0.8}),
        ((1, 1), "75% 甲 25% 乙", {"甲": 0.75, "乙": 0.25}),
        ((-0.8, 1), "甲 颜真卿", {"甲": -0.4}),
    ],
)
def test_strengths_apply_once(pipe, lora, strengths, prompt, expected):
    for name, strength in zip("甲乙", strengths, strict=True):
        pipe = pipe.with_lora(replace(lora, name=name), strength)
    assert {each.name: scale for each, scale in pipe.parse_prompt(prompt)[0].loras} == pytest.approx(expected)


def test_two_halves_equal_one_whole(pipe, lora):
    halves = write_logits(pipe.with_lora(lora, 0.5).with_lora(lora, 0.5), "楷书")
    assert np.mean((halves > 0) != (write_logits(pipe.with_lora(lora), "楷书") > 0)) < 1e-3

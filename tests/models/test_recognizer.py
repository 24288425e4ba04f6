import numpy as np
import pytest
import torch

from calli_model.models.recognizer import check_characters, load_recognizer
from calli_model.references.lookup import get_exact_reference
from calli_model.skeleton.strokes import draw_strokes

TEXT = "春眠晓处闻啼鸟夜来风雨声花落知多德载静国藏"


def draw_characters(text, scale=1.0, offset=0.0):
    skeletons = [[stroke * scale + offset for stroke in get_exact_reference(char, "楷书").strokes] for char in text]
    images = np.stack([draw_strokes(strokes, 256, round(12 * scale)) for strokes in skeletons])
    return torch.from_numpy(images)[:, None] / 255


@pytest.mark.parametrize(("scale", "offset"), [(1.0, 0.0), (0.6, 0.3)])
def test_reads_characters_at_any_size_and_position(scale, offset):
    recognizer = load_recognizer()
    indices = recognizer.predict(draw_characters(TEXT, scale, offset)).argmax(1)
    assert sum(recognizer.chars[index] == char for index, char in zip(indices, TEXT, strict=True)) >= len(TEXT) - 2


@pytest.mark.parametrize("group", ["未末", "王玉主", "土士", "大太犬"])
def test_rejects_a_confusable_character(group):
    for shift in range(1, len(group)):
        assert not any(check_characters(load_recognizer(), draw_characters(group), group[shift:] + group[:shift]))


def test_noise_is_no_character():
    noise = torch.rand(8, 1, 16, 16, generator=torch.Generator().manual_seed(0)).round()
    assert load_recognizer().predict(torch.nn.functional.interpolate(noise, 128)).max() < 0.35

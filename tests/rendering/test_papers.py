import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from calli_model import CalliError
from calli_model.options import PAPERS
from calli_model.rendering.colors import parse_color
from calli_model.rendering.papers import load_paper
from calli_model.rendering.pigments import Pigment, parse_pigment

WINDOW, SIZE = (0, 0, 200, 150), (200, 150)
USER_IMAGE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (37, 91, 3), np.uint8))


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (["红", "红色", "紅色", " 大红 "], (200, 22, 29)),
        (["金", "金色", "Gold", "GOLDEN"], (255, 215, 0)),
        (["#1A2b3c", "1a2b3c", "＃１ａ２ｂ３ｃ", "rgb(26, 43, 60)", "RGB（26，43，60）"], (26, 43, 60)),
        (["dark red", "DarkRed"], (139, 0, 0)),
    ],
)
def test_color_spellings(names, expected):
    assert {parse_color(name) for name in names} == {expected}


@pytest.mark.parametrize("name", ["rgb(300,0,0)", "rgb(120%,0%,0%)", "rgb(-1,0,0)", "#12345", "彩虹", "色", ""])
def test_invalid_colors_are_refused(name):
    with pytest.raises(CalliError, match="color"):
        parse_color(name)
    with pytest.raises(CalliError, match="宣纸 rice"):
        load_paper(name)


@pytest.mark.parametrize("source", [*PAPERS, "米黄", USER_IMAGE, "gold ink"])
@given(st.integers(0, 150), st.integers(0, 100), st.sampled_from([(200, 150), (16299, 8150)]))
@settings(max_examples=4)
def test_window_equals_crop_of_larger_window(source, left, top, image_size):
    item = parse_pigment("gold", load_paper("rice")) if source == "gold ink" else load_paper(source)
    x, y = (image_size[0] - 200) // 2, (image_size[1] - 150) // 2
    expected = item.render((x, y, x + 200, y + 150), image_size, 7)[top:, left:]
    actual = item.render((x + left, y + top, x + 200, y + 150), image_size, 7)
    assert actual.shape == expected.shape
    assert np.abs(actual.astype(int) - expected).mean() < 0.1


@pytest.mark.parametrize("name", ["rice", "silk", "red", "rubbing", "磁青", "#336699", "红纸"])
def test_textured_paper_has_its_color_and_varies_with_the_seed(name):
    paper = load_paper(name)
    pixels = paper.render(WINDOW, (900, 900), 0)
    assert np.abs(pixels.mean((0, 1)) - paper.color).max() < 6
    assert not np.array_equal(pixels, paper.render(WINDOW, (900, 900), 1))


@pytest.mark.parametrize("name", ["黑色", "navy", "磁青", "红色", "米黄", "pink"])
def test_default_ink_and_seal_contrast_with_colored_paper(name):
    paper = load_paper(name)
    assert np.linalg.norm(np.subtract(paper.ink_color, paper.color)) > 150
    assert np.linalg.norm(np.subtract(paper.seal_color, paper.color)) > 50


def test_gold_and_silver_are_metallic_and_other_inks_are_flat():
    paper = load_paper("rice")
    assert parse_pigment(" ", paper) == Pigment(paper.ink_color)
    for name in ("gold", "金", "银色", "Silver"):
        assert parse_pigment(name, paper).render(WINDOW, SIZE, 0)[..., 1].std() > 8
    assert (parse_pigment("#ffd700", paper).render(WINDOW, SIZE, 0) == (255, 215, 0)).all()


@pytest.mark.parametrize("density", [np.float32([[0, 0.2, 1]]), np.uint8([[0, 51, 255]])])
def test_composite_blends_by_density_in_place(density):
    background = np.full((1, 3, 3), 200, np.uint8)
    Pigment((0, 100, 250)).composite(background, density, (0, 0, 3, 1), (3, 1), 0)
    assert background[0].tolist() == [[200, 200, 200], [160, 180, 210], [0, 100, 250]]

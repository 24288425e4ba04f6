from dataclasses import replace

import numpy as np
import pytest
from conftest import get_error_message
from PIL import Image

from calli_model.export.options import OutputOptions
from calli_model.options import PAPERS
from calli_model.piece import render
from calli_model.piece.geometry import Piece, Rule
from calli_model.piece.layout import arrange
from calli_model.piece.render import inscribe, paint, render_piece
from calli_model.rendering.ink_settings import SOLID


@pytest.fixture(scope="module")
def piece(poem):
    return arrange(poem[:2], "条幅")


@pytest.mark.parametrize("paper", PAPERS)
def test_ink_color_and_alpha_on_each_paper(piece, paper):
    painting = paint(piece, 200, 600, paper, "#2040c0", texture=SOLID)
    image, mask, rgba = map(np.asarray, (painting.image, painting.mask, painting.rgba))
    assert image.shape == (600, 200, 3)
    assert np.abs(image[mask > 245].mean(0) - (0x20, 0x40, 0xC0)).max() < 8
    if paper == "透明":
        assert np.array_equal(rgba[..., 3], mask)
        assert np.abs(rgba[mask > 0][:, :3].astype(int) - (0x20, 0x40, 0xC0)).max() <= 1  # no halo
    else:
        assert rgba[..., 3].min() == 255


def test_bands_leave_no_seams(poem, monkeypatch):
    fan = arrange(poem[:2], "扇面")
    whole = np.asarray(paint(fan, 400, paper="red", ink="gold", crop_marks=True).image, int)
    monkeypatch.setattr(render, "_BAND_PIXELS", 30_000)
    banded = np.asarray(paint(fan, 400, paper="red", ink="gold", crop_marks=True).image, int)
    assert np.abs(whole - banded).mean(axis=(1, 2)).max() < 1


def test_an_opaque_rendering_equals_the_flattened_one(poem):
    fan, options = arrange(poem[:2], "扇面"), OutputOptions(width=200)
    assert np.array_equal(render_piece(fan, options, is_opaque=True).pixels, render_piece(fan, options).image)


def test_paper_fills_the_bleed_and_crop_marks_lie_outside_it(piece):
    image = np.asarray(paint(piece, paper="blue", page_size="20x40mm", dpi=508, print_bleed=3, crop_marks=True).image)
    assert image.shape == (56 * 20, 36 * 20, 3)
    rows, columns = np.nonzero((image == (0, 0, 255)).all(2))
    assert np.abs(np.subtract((columns.min(), columns.max(), rows.min(), rows.max()), (100, 619, 100, 1019))).max() <= 1
    assert np.flatnonzero(image[50, :, 0] < 128).tolist() == [159, 160, 559, 560]


@pytest.mark.parametrize(("width", "dash", "expected_ink"), [(0.3, 0, 0.3), (2.5, 0, 2.5), (1, 10, 0.55)])
def test_a_rule_lays_ink_in_proportion_to_its_width(width, dash, expected_ink):
    ruled = Piece(200, 32, [], [], [Rule(np.array([[0, 16.3], [200, 16.3]]), width, dash=dash)])
    values = np.asarray(paint(ruled, 200, paper="white").image)[..., 0]
    assert (1 - values / 255).sum(0).mean() == pytest.approx(expected_ink, abs=0.03)


def test_automatic_sides_are_multiples_of_eight(piece):
    width, height = paint(piece, height=333).image.size
    assert (width % 8, height) == (0, 333)


def test_impossible_sizes_are_refused(piece):
    assert "megapixels" in get_error_message(paint, piece, page_size="A0", dpi=1200)
    assert "150 dpi" in get_error_message(paint, replace(piece, millimeters_per_unit=20), 500, dpi=150)


def test_inscribing_changes_the_image_only_under_the_ink(poem):
    image = Image.fromarray(np.random.default_rng(0).integers(150, 255, (300, 400, 3), np.uint8))
    before = np.array(image)
    painting = inscribe(arrange(poem), image, x=1, y=0, size=0.5)
    is_changed = (np.asarray(painting.image) != before).any(2)
    assert is_changed[:150, 330:].sum() == is_changed.sum() > 100
    assert not is_changed[np.asarray(painting.mask) == 0].any()
    assert np.array_equal(image, before)

"""Rhythm and links in 行书 and 草书."""

import cv2
import numpy as np
import pytest
from glyph_stubs import create_glyphs, get_marks, is_on_ink

from calli_model.piece.geometry import Placement
from calli_model.piece.layout import arrange
from calli_model.piece.link_legibility import preserves_readings
from calli_model.piece.settings import LayoutOptions
from calli_model.piece.shape_statistics import measure_shape
from calli_model.rendering.link_stroke import LinkStroke
from training.layout.rhythm import measure_rhythm

TEXT = "朝辞白帝彩云间，千里江陵一日还。两岸猿声啼不住，轻舟已过万重山。" * 2


@pytest.fixture(scope="module")
def glyphs():
    return create_glyphs(TEXT, "草书")


def get_linked_positions(glyphs, **options):
    links = get_marks([arrange(glyphs, layout=LayoutOptions(**options))], "link")
    return [link.item.previous.position for link in links]


def test_linking_sets_how_many_characters_link(glyphs):
    none, few, many = (len(get_linked_positions(glyphs, linking=linking)) for linking in (0, 0.25, 1))
    assert none == 0 < few < many / 2
    assert get_linked_positions(glyphs)
    assert not get_linked_positions(glyphs, rules="grid")
    assert not get_linked_positions(create_glyphs(TEXT, "楷书"), linking=1)


def test_links_join_two_to_four_characters_of_a_phrase(glyphs):
    positions = set(get_linked_positions(glyphs, linking=1))
    assert not any({position, position + 1, position + 2, position + 3} <= positions for position in positions)
    assert not any(glyphs[position].after for position in positions)
    assert not any("一" in (glyphs[position].char, glyphs[position + 1].char) for position in positions)


@pytest.mark.parametrize("format", ["hall", "fan"])
def test_a_link_is_a_hairline_from_ink_to_ink_that_crosses_nothing(glyphs, format):
    page = arrange(glyphs, format, layout=LayoutOptions(linking=1))
    marks, links = get_marks([page]), get_marks([page], "link")
    assert len(links) > 5
    for link in (mark.item for mark in links):
        first, second = marks[link.previous.position], marks[link.following.position]
        assert link.following.position == link.previous.position + 1
        for mark, points in ((first, link.points), (second, link.points[::-1])):
            on_ink = is_on_ink(mark, points)
            assert on_ink[0]
            assert not on_ink[len(points) * 2 // 3 :].any() or np.hypot(*(points[0] - points[-1])) < 0.15
        assert link.widths.min() < 0.55 * first.item.stroke_width * first.scale


@pytest.mark.parametrize(("char", "expected"), [("王", False), ("大", False), ("國", True)])
def test_a_link_that_adds_a_stroke_to_a_character_is_rejected(char, expected):
    previous, following = create_glyphs("藏" + char, "行书")
    first, second = Placement(previous, "text", 0, -2), Placement(following, "text", 0, 0)
    points = np.linspace((0.3, -0.12 - second.height / 2), (-0.2, 0.04 - second.height / 2), 48)
    assert preserves_readings(LinkStroke(points, np.full(48, 0.04), previous, following), first, second) == expected


@pytest.mark.parametrize("script", ["楷书", "行书", "草书"])
def test_simple_characters_are_smaller_than_dense_ones(script):
    marks = get_marks([arrange(create_glyphs("日藏口聲山觀" * 6, script))])
    sizes = np.reshape([max(mark.width, mark.height) for mark in marks], (-1, 2)).mean(0)
    assert sizes[0] < 0.9 * sizes[1]


def test_heavy_and_light_glyphs_come_closer_in_stroke_width():
    glyphs = create_glyphs(TEXT, "草书", variant=1)
    marks = get_marks([arrange(glyphs)])
    widths = [measure_shape(mark.item.logits > 0).stroke_width * mark.scale for mark in marks]
    unequalized = [
        measure_shape(glyph.logits > 0).stroke_width * mark.scale for glyph, mark in zip(glyphs, marks, strict=True)
    ]
    assert np.log(widths).std() < 0.85 * np.log(unequalized).std()


def test_rhythm_0_gives_straight_even_columns():
    marks = get_marks([arrange(create_glyphs("国" * 6, "行书"), "scroll", layout=LayoutOptions(rhythm=0))])
    assert np.ptp([(mark.x, mark.scale, mark.angle) for mark in marks], axis=0) == pytest.approx(0, abs=1e-9)
    assert np.ptp(np.diff([mark.y for mark in marks])) == pytest.approx(0, abs=1e-9)


def test_the_rhythm_is_that_of_the_scans():
    """The expected values are those that `training.layout.rhythm` gives for real 行书."""
    boxes, masks = [], []
    for mark in get_marks([arrange(create_glyphs(TEXT * 3, "行书"), layout=LayoutOptions(linking=0))]):
        corners = mark.corners() * 100
        origin, size = corners.min(0), np.int32(np.ptp(corners, axis=0)) + 2
        matrix = mark.matrix() * 100 / (128, 128, 1) - np.column_stack([np.zeros((2, 2)), origin])
        masks.append(cv2.warpAffine(mark.item.logits, matrix, size.tolist(), borderValue=-8) > 0)
        left, top, width, height = cv2.boundingRect(masks[-1].view(np.uint8))
        boxes.append((left + origin[0], top + origin[1], width, height))
    measured = measure_rhythm([(boxes, masks)])
    expected = {"size_spread": 0.168, "gap": 0.208, "axis_spread": 0.043, "column_pitch": 1.33}
    assert {name: measured[name] for name in expected} == pytest.approx(expected, rel=0.3)

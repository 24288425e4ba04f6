"""Invariants that hold for any text, format and options."""

from collections import Counter
from itertools import pairwise

import cv2
import numpy as np
import pytest
from glyph_stubs import create_glyphs, create_seal_stub, get_ink_points, get_marks, is_on_ink, redraw_glyphs
from hypothesis import event, example, given, settings
from hypothesis import strategies as st

from calli_model import CalliError
from calli_model.options import FORMATS
from calli_model.piece.annotations import Annotations
from calli_model.piece.geometry import create_rectangle
from calli_model.piece.layout import arrange_pages
from calli_model.piece.settings import LAYOUT_SETTINGS, LayoutOptions

PAGE_SIZES = [(210, 297), (297, 210), (90, 55), (340, 1380), (1380, 340), (500, 500), (30, 30)]
TEXT_VALUES = {
    "margin": ["0", "3%", "30% 2% 0 10%", "45%", "10mm", "4cm 5mm"],
    "character_size": ["3mm", "12mm", "40mm", "15cm"],
}
TOLERANCE = 1e-4  # characters


@pytest.fixture(scope="module", autouse=True)
def _accept_every_link():
    """The recognizer only removes links, so the geometry is tested more strictly, and faster, without it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("calli_model.piece.links.preserves_readings", lambda *_: True)
        yield


def draw_request(seed):
    """Return random arguments of `arrange_pages`, with the fields of its options."""
    rng = np.random.default_rng(seed)

    def choose(values):
        return values[rng.integers(len(values))]

    def draw_text(count, alphabet="一口国永川藏日", breaks=("",)):
        return "".join(choose(alphabet) + choose(breaks) for _ in range(count))

    format, script = choose(list(FORMATS.values())), choose(["楷书", "行书", "草书", "隶书", "篆书"])
    count = int(
        choose([1, 2, rng.integers(1, 9), rng.integers(1, 24), rng.integers(1, 24 if format == "staggered" else 120)])
    )
    alphabet = choose(["一口国永川藏日", "一口国永川藏日", "国永のょー", "永Wil1"])
    text = draw_text(count, alphabet, choose([[""], [""] * 8 + [" ", "\n"]]))
    if format == "couplet":
        text = "\n".join(draw_text(min(count, 12), alphabet) for _ in range(2))
    glyphs = create_glyphs(text, script, int(rng.integers(3)))
    inscription, dedication, title = (
        create_glyphs(draw_text(length, breaks=["", "", "", " "]), own_script) if length else []
        for length, own_script in (
            (choose([0, 0, 2, 9, 40]), choose(["行书", "楷书"])),
            (choose([0, 0, 5]), "行书"),
            (choose([0, 4]) * (format == "couplet"), script),
        )
    )
    seals = [create_seal_stub() for _ in range(rng.integers(4))]
    annotations = Annotations(inscription, dedication, title, seals, choose([None, create_seal_stub(True)]))

    fields = {"page_size": choose([None] * 5 + PAGE_SIZES), "allow_page_rotation": choose([False, True])}
    for setting in LAYOUT_SETTINGS:
        if setting.name == "separate_strips":
            fields[setting.name] = format == "couplet" and choose([False, True])
        elif rng.random() > 0.25:
            continue
        elif setting.choices:
            fields[setting.name] = choose(list(setting.choices.values()))
        elif setting.name == "adjust":
            fields["adjust"] = ";".join(
                f"{rng.integers(len(glyphs)) + 1} {name}={rng.uniform(*limits):.2f}"
                for name, limits in (("scale", (0.2, 4)), ("x", (-1.5, 1.5)), ("y", (-1.5, 1.5)), ("rotate", (-90, 90)))
                for _ in range(rng.integers(3))
            )
        elif setting.type is str:
            fields[setting.name] = choose(TEXT_VALUES[setting.name])
        else:
            maximum = min(setting.maximum, 12)
            values = [setting.minimum, maximum, rng.uniform(setting.minimum, maximum)]
            fields[setting.name] = setting.type(choose(values))
    if fields.get("rules", "none") == "none":
        fields.pop("rule_color", None)
    return (glyphs, format, annotations, choose([False, True]), seed), fields


def assert_marks_are_inside_and_clear(page):
    marks = [mark for mark in page.marks if mark.role != "link"]
    boxes = np.float32([mark.corners() for mark in marks])
    page_outline = np.float32(create_rectangle(0, 0, page.width, page.height))
    sheets = [np.float32(sheet) for sheet in page.sheets] or [page_outline]

    def measure_depth(points, outline):
        return min(cv2.pointPolygonTest(outline, point, True) for point in np.asarray(points, float).tolist())

    for points in [*sheets, *(rule.points for rule in page.rules)]:
        assert measure_depth(points, page_outline) > -TOLERANCE
    for box in boxes:
        assert max(measure_depth(box, sheet) for sheet in sheets) > -TOLERANCE
    low, high = boxes.min(1), boxes.max(1)
    for first, second in np.argwhere(np.triu(((low[:, None] < high) & (high[:, None] > low)).all(2), 1)):
        if page.format == "staggered" and marks[first].role == marks[second].role == "text":  # boxes nest here
            assert not is_on_ink(marks[first], get_ink_points(marks[second])).any()
        else:
            assert cv2.intersectConvexConvex(boxes[first], boxes[second])[0] < 1e-6
    for rule in page.rules:
        for segment in np.stack([rule.points[:-1], rule.points[1:]], 1):
            assert not ((low < segment.max(0) + rule.width / 2) & (high > segment.min(0) - rule.width / 2)).all(1).any()
    for link in get_marks([page], "link"):
        assert max(measure_depth(link.item.points, sheet) for sheet in sheets) > -TOLERANCE
        for mark in marks:
            if mark.role != "seal" and mark.item not in (link.item.previous, link.item.following):
                assert not is_on_ink(mark, link.item.points).any()


def check_request(seed):
    """Check one random request. Return its pages, or None if it is refused."""
    arguments, fields = draw_request(seed)
    glyphs, _, annotations, *_ = arguments
    try:
        options = LayoutOptions(**fields)
        pages = arrange_pages(*arguments, options)
    except CalliError as error:
        message = str(error)
        assert "\n" not in message
        named = [
            f"{name.replace('_', ' ')} {value:g}" if isinstance(value, float) else f"{name.replace('_', ' ')} {value}"
            for name, value in fields.items()
        ]
        assert any(each in message for each in named) or "{:g} x {:g} mm".format(*fields["page_size"]) in message
        return None
    assert [mark.item.position for mark in get_marks(pages)] == list(range(len(glyphs)))
    role_counts = Counter(mark.role for page in pages for mark in page.marks)
    assert role_counts["inscription"] == len(annotations.inscription) + len(annotations.dedication)
    assert role_counts["title"] == len(annotations.title)
    assert role_counts["seal"] == len(annotations.seals) + bool(annotations.leading_seal)
    assert len({page.millimeters_per_unit for page in pages}) == 1
    for page in pages:
        assert_marks_are_inside_and_clear(page)
        if options.page_size:
            assert sorted(page.size_mm) == sorted(options.page_size)
    redone = arrange_pages(redraw_glyphs(glyphs, 7), *arguments[1:], options)
    assert np.allclose([(page.width, page.height) for page in redone], [(page.width, page.height) for page in pages])
    return pages


@settings(max_examples=120)
@given(seed=st.integers(0, 2**32))
@example(seed=2383)  # an offset character beside a fan's dedication
def test_marks_are_complete_inside_and_clear_or_the_conflict_is_named(seed):
    event("laid out" if check_request(seed) else "refused")


def test_most_random_requests_are_laid_out():
    assert sum(check_request(seed) is not None for seed in range(20)) >= 12


@settings(max_examples=40)
@given(
    count=st.integers(1, 30) | st.integers(1, 400),
    script=st.sampled_from(["楷书", "草书", "隶书"]),
    format=st.sampled_from(["scroll", "hall", "banner", "square", "fan", "lines"]),
    page_size=st.sampled_from([None, *PAGE_SIZES]),
)
def test_default_settings_always_fit_and_keep_the_reading_order(count, script, format, page_size):
    glyphs = create_glyphs(("一口国永川藏日" * 60)[:count], script)
    annotations = Annotations(create_glyphs("丙午冬日书", "行书"), seals=[create_seal_stub()])
    pages = arrange_pages(glyphs, format, annotations, layout=LayoutOptions(page_size=page_size, linking=0))
    for page in pages:
        marks = get_marks([page])
        for first, second in pairwise(marks):
            step = complex(second.x - first.x, second.y - first.y) * np.exp(
                -0.5j * (first.angle + second.angle) * (format == "fan")
            )
            along, across = (step.real, step.imag) if format == "lines" else (step.imag, -step.real)
            is_next_fan_column = format == "fan" and second.angle < first.angle - 0.01 and along < 0
            assert across > 0.5 or (abs(across) < 0.5 and along > 0) or is_next_fan_column

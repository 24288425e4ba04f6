from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from conftest import get_error_message
from hypothesis import given
from hypothesis import strategies as st
from sampling_stubs import forbid_sampling, stub_sampling  # noqa: F401

from calli_model import CalliError, CharIndex
from calli_model.piece.geometry import compute_bounds
from calli_model.practice.options import PracticeOptions
from calli_model.practice.page_plan import PagePlan
from calli_model.practice.sheet import compose_practice_sheets
from calli_model.practice.stencils import create_outline, split_strokes


def render_mask(item, size=256):
    return item.render_coverage(np.eye(2, 3) * size, (size, size)) > 0.5


@pytest.mark.usefixtures("stub_sampling")
def test_a_sheet_has_models_copies_stroke_order_and_pinyin(pipe):
    options = PracticeOptions(stroke_order=True, pinyin=True)
    (page,), warnings = compose_practice_sheets(pipe, CharIndex.of("永和九年"), ["楷书"], options)
    assert (page.size_mm, warnings) == ((210, 297), [])
    counts = Counter(mark.role for mark in page.marks)
    assert [counts[role] for role in ("text", "outline", "pinyin", "highlight")] == [4, 8, 4, 5 + 8 + 2 + 6]


@pytest.mark.usefixtures("stub_sampling")
def test_styles_stand_side_by_side_under_their_labels(pipe):
    options = PracticeOptions(row_count=1, faint_count=0, outline_count=0)
    (page,), _ = compose_practice_sheets(pipe, CharIndex.of("永"), ["楷书 颜真卿", "隶书"], options)
    marks = sorted(page.marks, key=lambda mark: mark.x)
    assert "".join(mark.item.char for mark in marks if mark.role == "label") == "楷书颜真卿隶书"
    assert [mark.item.script for mark in marks if mark.role != "label"] == ["楷书", "隶书"]


@pytest.mark.usefixtures("stub_sampling")
@pytest.mark.parametrize(("page_size", "cell_size"), [("A6", 8), ("A5", 60), ("A4 landscape", 25)])
def test_marks_stay_on_the_page_and_hints_clear_the_cells(pipe, page_size, cell_size):
    options = PracticeOptions(page_size=page_size, cell_size=cell_size, stroke_order=True, pinyin=True, title="习字")
    for page in compose_practice_sheets(pipe, CharIndex.of("藏庄"), ["楷书"], options)[0]:
        left, top, right, bottom = compute_bounds(page.marks)
        assert min(left, top, page.width - right, page.height - bottom) * cell_size > 5
        boxes = [compute_bounds([mark]) for mark in page.marks if mark.role in ("text", "copy", "pinyin", "label")]
        for index, (left, top, right, bottom) in enumerate(boxes):
            assert all(min(right - b[0], b[2] - left, bottom - b[1], b[3] - top) <= 0.02 for b in boxes[:index])


@given(
    page_size=st.sampled_from(["A4", "A5 landscape", "A3", "100x60mm"]),
    cell_size=st.floats(8, 90),
    style_count=st.integers(1, 4),
    row_count=st.none() | st.integers(1, 4),
    pinyin=st.booleans(),
    stroke_counts=st.lists(st.integers(0, 30), min_size=1, max_size=40),
)
def test_rows_are_on_the_page_and_in_order(style_count, stroke_counts, **options):
    try:
        plan = PagePlan.create(PracticeOptions(**options), style_count)
        pages = plan.paginate(stroke_counts)
    except CalliError as error:
        assert options["page_size"] in str(error) and f"{options['cell_size']:g} mm" in str(error)
        return
    first_rows = [row for rows in pages for row in rows if row.is_first and row.character_index is not None]
    assert [row.character_index for row in first_rows] == list(range(len(stroke_counts)))
    assert plan.left > 0 and plan.left + plan.column_count < plan.width
    for rows in pages:
        spans = [(row.top - row.hint_line_count * plan.hint_height, row.top + 1) for row in rows]
        assert spans[0][0] > plan.top and spans[-1][1] <= plan.height - plan.top + 1e-6
        assert all(above[1] < below[0] for above, below in pairwise(spans))


def test_strokes_cover_the_glyph_and_follow_their_skeletons(pipe):
    (glyph,) = pipe.write("十", "楷书", exact_strokes=True)
    shape, (horizontal, vertical) = glyph.coverage(256) > 0.5, split_strokes(glyph, 2)
    assert horizontal.box[2] > 3 * horizontal.box[3] and vertical.box[3] > 3 * vertical.box[2]
    masks = render_mask(horizontal), render_mask(vertical)
    assert ((masks[0] | masks[1]) ^ shape).sum() < 0.03 * shape.sum()
    assert (masks[0] & masks[1]).sum() > 100  # the crossing
    assert 0.05 < render_mask(create_outline(glyph, 0.009)).sum() / shape.sum() < 0.5


@pytest.mark.usefixtures("forbid_sampling")
def test_impossible_sheets_are_refused_before_generating(pipe):
    def get_message(prompt, **options):
        return get_error_message(
            compose_practice_sheets, pipe, CharIndex.of("永"), [prompt], PracticeOptions(**options)
        )

    assert "Stroke order" in get_message("草书", stroke_order=True)
    assert "12 faint" in get_message("楷书", faint_count=12)
    assert "inky" in get_message("楷书", grid_color="inky")

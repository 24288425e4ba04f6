import pytest
from conftest import get_error_message
from sampling_stubs import forbid_sampling, stub_sampling  # noqa: F401

from calli_model.batch.compose import compose_batch
from calli_model.batch.lists import parse_list
from calli_model.export.frame import Frame
from calli_model.export.options import OutputOptions
from calli_model.export.vector import get_piece_text
from calli_model.piece.settings import LayoutOptions

TEXTS = ["国", "国国", "国国国国", "国国国国国国国国国"]


@pytest.mark.usefixtures("stub_sampling")
@pytest.mark.parametrize("format", ["auto", "lines"])
@pytest.mark.parametrize(
    "layout",
    [None, LayoutOptions(page_size=(90, 55)), LayoutOptions(page_size=(210, 297), allow_page_rotation=True)],
)
def test_every_piece_has_the_same_page_and_character_size(pipe, layout, format):
    pieces, _ = compose_batch(pipe, parse_list("\n".join(TEXTS))[0], "楷书", format=format, layout=layout)
    assert list(map(get_piece_text, pieces)) == TEXTS
    frames = [Frame.create(piece, OutputOptions()) for piece in pieces]
    assert len({frame.size_mm for frame in frames}) == 1
    sizes = [piece.marks[0].width * frame.scale for piece, frame in zip(pieces, frames, strict=True)]
    assert sizes == pytest.approx([sizes[0]] * len(TEXTS), rel=0.02)


@pytest.mark.usefixtures("stub_sampling")
def test_a_row_overrides_the_prompt_and_the_inscription(pipe):
    rows, _ = parse_list("text,prompt,落款\n山水,隶书,\n山水,,清风", True)
    first, second = compose_batch(pipe, rows, "楷书")[0]
    assert [mark.item.script for mark in first.marks] == ["隶书"] * 2
    assert sorted(mark.item.script for mark in second.marks) == ["楷书"] * 2 + ["行书"] * 2


@pytest.mark.usefixtures("stub_sampling")
@pytest.mark.parametrize(("format", "expected"), [("auto", "张三"), ("横幅", "三张")])
def test_names_read_from_the_left_by_default(pipe, format, expected):
    rows, layout = parse_list("张三\n欧阳明月")[0], LayoutOptions(page_size=(90, 55))
    marks = compose_batch(pipe, rows, "楷书", format=format, layout=layout)[0][0].marks
    assert "".join(mark.item.char for mark in sorted(marks, key=lambda mark: mark.x)) == expected


@pytest.mark.usefixtures("forbid_sampling")
def test_bad_rows_are_named_before_any_is_generated(pipe):
    message = get_error_message(compose_batch, pipe, parse_list("张三\n\n李😀\n王五\n。")[0], "楷书")
    assert message.startswith("Line 3:") and message.endswith(" 5.")
    rows, _ = parse_list("春风，化雨\n春风，化雨来")
    assert get_error_message(compose_batch, pipe, rows, "楷书", format="对联").startswith("Line 2:")

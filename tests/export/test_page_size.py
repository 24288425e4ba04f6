import pytest
from conftest import get_error_message
from hypothesis import given
from hypothesis import strategies as st

from calli_model.export.imposition import Imposition
from calli_model.export.options import OutputOptions
from calli_model.export.page_size import parse_page_size


@pytest.mark.parametrize(
    ("text", "size", "is_fixed"),
    [
        ("A4", (210, 297), False),
        ("ａ３", (297, 420), False),
        ("A3 landscape", (420, 297), True),
        ("a4-portrait", (210, 297), True),
        ("A4横向", (297, 210), True),
        ("90x55mm", (90, 55), True),
        ("138 × 69 cm", (1380, 690), True),
        ("9cm*55毫米", (90, 55), True),
        ("8.5x11in", (215.9, 279.4), True),
        ("四尺整张", (690, 1380), False),
        ("四尺對開", (345, 1380), False),
        ("四尺斗方", (690, 690), False),
        ("三尺斗方", (500, 500), False),
        ("四尺三开 横", (690, 460), True),
    ],
)
def test_page_sizes(text, size, is_fixed):
    page = parse_page_size(text)
    assert page.size == pytest.approx(size)
    assert page.is_orientation_fixed == is_fixed


@pytest.mark.parametrize(
    ("options", "values"),
    [
        ({"page_size": "90x55"}, ["90x55", "unit"]),
        ({"page_size": "0x55mm"}, ["0 x 55"]),
        ({"page_size": "A4", "width": 800}, ["A4", "800"]),
        ({"dpi": float("nan")}, ["nan"]),
        ({"print_bleed": -1}, ["-1"]),
        ({"sheet_size": "poster"}, ["poster"]),
    ],
)
def test_impossible_options_name_their_values(options, values):
    message = get_error_message(OutputOptions, **options)
    assert all(value in message for value in values)


def test_ten_cards_fit_on_a4():
    assert len(Imposition.create((90, 55), "A4", 0).positions) == 10
    assert "A4" in get_error_message(Imposition.create, (210, 297), "A4", 0)


@given(st.floats(20, 180), st.floats(20, 270), st.floats(0, 5))
def test_imposed_pages_are_on_the_sheet_and_clear_of_each_other_and_of_the_crop_marks(width, height, bleed):
    imposition = Imposition.create((width, height), "A4", bleed)
    boxes = [(x - bleed, y - bleed, x + width + bleed, y + height + bleed) for x, y in imposition.positions]
    points = imposition.get_crop_marks().reshape(-1, 2)
    for index, (left, top, right, bottom) in enumerate(boxes):
        assert min(left, top, imposition.sheet_size[0] - right, imposition.sheet_size[1] - bottom) > 4.99
        assert all(min(right - other[0], other[2] - left, bottom - other[1]) < 1e-6 for other in boxes[index + 1 :])
        assert not ((points > (left + 1e-3, top + 1e-3)) & (points < (right - 1e-3, bottom - 1e-3))).all(1).any()

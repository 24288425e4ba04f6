import numpy as np
import pytest
from conftest import get_error_message
from glyph_stubs import get_marks

from calli_model import CharIndex
from calli_model.imaging.page_segmentation import split_page
from calli_model.messages import use_language
from calli_model.piece.compose import Trimmings, compose, compose_pages, plan_pages
from calli_model.piece.layout import arrange, arrange_from_page_boxes
from calli_model.piece.render import paint
from calli_model.piece.settings import LayoutOptions


def plan_poem(pipe, trimmings, layout=None):
    return plan_pages(
        pipe, pipe.encode_text(CharIndex.of("春眠不觉晓"), "楷书 颜真卿"), "auto", trimmings, layout=layout
    )


def get_inscription(pages):
    return "".join(mark.item.char for mark in get_marks(pages, "inscription"))


@pytest.mark.parametrize("layout", [None, LayoutOptions(page_size=(100, 150), character_size="45mm")])
def test_a_plan_has_the_pages_of_the_composed_piece(pipe, poem, layout):
    trimmings = Trimmings(inscription="丙午", seals=["清风"])
    pages, _ = compose_pages(pipe, poem, trimmings=trimmings, layout=layout)
    planned, composed = (
        [(page.format, page.width, page.height, page.millimeters_per_unit, len(page.marks)) for page in each]
        for each in (plan_poem(pipe, trimmings, layout), pages)
    )
    assert planned == composed


@pytest.mark.parametrize("surname", "范余于涂朴岳")
def test_surnames_stay_in_inscriptions_and_dedications(pipe, surname):
    trimmings = Trimmings(inscription=f"丙午冬 {surname}丽书", dedication=f"{surname}伟先生雅正", traditional=True)
    assert get_inscription(plan_poem(pipe, trimmings)) == f"{surname}偉先生雅正丙午冬{surname}麗書"


def test_keep_reaches_inscriptions_dedications_and_seals(pipe):
    def plan_with_keep(keep):
        return plan_poem(
            pipe, Trimmings("后来", "后来", seals=["后来"], leading_seal="后生", traditional=True, keep=keep)
        )

    converted, kept = plan_with_keep(""), plan_with_keep("后")
    assert (get_inscription(converted), get_inscription(kept)) == ("後來後來", "后來后來")
    for first, second in zip(get_marks(converted, "seal"), get_marks(kept, "seal"), strict=True):
        assert not np.array_equal(first.item.distance, second.item.distance)


def test_settings_for_what_the_piece_lacks_are_reported(pipe, poem):
    _, (warning,) = compose(pipe, poem, layout=LayoutOptions(linking=1, seal_size=0.5))
    assert "linking 1, seal size 0.5" in warning


def test_bad_trimmings_are_refused_when_planning(pipe):
    assert "older" in get_error_message(plan_poem, pipe, Trimmings("清风", inscription_prompt="篆书"))
    assert "twice" in get_error_message(plan_poem, pipe, Trimmings(seals=["清风", "清风"]))
    assert "two lines" in get_error_message(plan_poem, pipe, Trimmings(title="万象更新"))


def test_a_restyled_page_keeps_its_layout(poem):
    page = split_page(paint(arrange(poem, "斗方"), 600).image)
    repainted = split_page(paint(arrange_from_page_boxes(poem[::-1], page), 600).image)
    # Each glyph takes its original's center and longer side.
    before, after = ([(x + w / 2, y + h / 2, max(w, h)) for x, y, w, h in each.boxes] for each in (page, repainted))
    assert np.abs(np.subtract(before, after)).max() < 6


def test_a_repeated_seal_warns_in_the_current_language(pipe, poem):
    trimmings = Trimmings(seals=["李婷"])
    assert "assembled" in compose(pipe, poem, trimmings=trimmings)[1][0]
    with use_language("zh"):
        assert "拼合" in compose(pipe, poem, trimmings=trimmings)[1][0]

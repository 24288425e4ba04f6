import io
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pypdfium2
import pytest
import resvg_py
from conftest import compute_iou, get_error_message
from PIL import Image, ImageOps

from calli_model.export.options import OutputOptions
from calli_model.export.pdf import build_pdf
from calli_model.export.svg import build_glyph_svg, build_piece_svg
from calli_model.piece.annotations import Annotations
from calli_model.piece.layout import arrange, arrange_pages
from calli_model.piece.render import render_piece
from calli_model.piece.settings import LayoutOptions
from calli_model.rendering.ink_settings import SOLID, InkSettings
from calli_model.rendering.seals import create_seal

POINTS_PER_MM = 72 / 25.4


def render_svg(data):
    return Image.open(io.BytesIO(bytes(resvg_py.svg_to_bytes(data.decode(), background="white")))).convert("L")


def render_pdf(data, size):
    page = pypdfium2.PdfDocument(data)[0]
    return page.render(2 * size[0] / page.get_width()).to_pil().convert("L").resize(size, Image.Resampling.BOX)


def test_a_glyph_svg_matches_the_raster(poem):
    assert compute_iou(render_svg(build_glyph_svg(poem[0], texture=SOLID)), poem[0].image(512, SOLID)) > 0.97


@pytest.mark.parametrize(
    ("format", "layout"), [("扇面", None), ("斗方", LayoutOptions(rules="grid", rule_color="ink"))]
)
def test_svg_and_pdf_match_the_raster(poem, format, layout):
    piece = arrange(poem[:3], format, Annotations(seals=[create_seal("清风")]), layout=layout)
    options = OutputOptions(width=1200, paper="white", print_bleed=3, crop_marks=True)
    expected = render_piece(piece, options).image.convert("L")
    assert compute_iou(ImageOps.fit(render_svg(build_piece_svg(piece, options)), expected.size), expected) > 0.88
    assert compute_iou(render_pdf(build_pdf(piece, options), expected.size), expected) > 0.88


def test_vector_ink_keeps_its_tone_and_bleed(poem):
    def measure_ink(**settings):
        options = OutputOptions(width=400, paper="white", texture=InkSettings(dryness=0, **settings))
        values = np.asarray(render_pdf(build_pdf(arrange(poem[:1]), options), (400, 400)))
        return np.percentile(values, 3), (values < 245).mean()

    (default_gray, _), (pale_gray, _) = measure_ink(), measure_ink(ink_tone=0.2)
    assert default_gray == 0 and 60 < pale_gray < 220
    assert measure_ink(bleed=1)[1] > 1.1 * measure_ink(bleed=0)[1]


def test_a_pdf_has_its_physical_size_and_only_vector_ink(poem):
    options = OutputOptions(page_size="90x55mm", print_bleed=3, crop_marks=True)
    data = build_pdf([arrange(poem[:1])] * 2, options)
    document = pypdfium2.PdfDocument(data)
    assert len(document) == 2
    assert np.divide(document[1].get_trimbox(), POINTS_PER_MM) == pytest.approx([8, 8, 98, 63], abs=0.01)
    assert np.divide(document[1].get_bleedbox(), POINTS_PER_MM) == pytest.approx([5, 5, 101, 66], abs=0.01)
    assert not list(document[0].get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]))
    assert b"/BaseFont" not in data


def test_imposition_fills_each_sheet(poem):
    data = build_pdf([arrange(poem[:1])] * 21, OutputOptions(page_size="90x55mm", sheet_size="A4"))
    pages = list(pypdfium2.PdfDocument(data))
    assert np.divide(pages[0].get_size(), POINTS_PER_MM) == pytest.approx([210, 297], abs=0.01)
    ink_areas = [(np.asarray(page.render().to_pil().convert("L"))[40:-40, 50:-50] < 128).sum() for page in pages]
    assert np.divide(ink_areas, ink_areas[-1]) == pytest.approx([10, 10, 1], rel=0.1)


def test_separate_strips_share_one_scale(poem):
    glyphs = [replace(glyph, after="\n" * (index == 4)) for index, glyph in enumerate(poem * 2)]
    strips = arrange_pages(glyphs, "对联", Annotations(title=poem[:2]), layout=LayoutOptions(separate_strips=True))
    pages = pypdfium2.PdfDocument(build_pdf(strips, OutputOptions(height=600)))
    scales = [page.get_width() / strip.width for page, strip in zip(pages, strips, strict=True)]
    assert scales == pytest.approx([scales[0]] * 3, rel=1e-3)


def test_an_oversized_pdf_is_refused(poem):
    assert "5080" in get_error_message(build_pdf, replace(arrange(poem), millimeters_per_unit=2000))


def test_text_stays_text_in_svg_and_pdf(poem):
    text = "<)\\&永"
    piece = arrange([replace(glyph, char=char) for glyph, char in zip(poem, text, strict=True)])
    root = ElementTree.fromstring(build_piece_svg(piece, OutputOptions(page_size="A4")))
    assert (root[0].text, root.get("width")) == (text, "297mm")
    assert [child.tag.split("}")[1] for child in root] == ["title"] + ["path"] * 5
    assert pypdfium2.PdfDocument(build_pdf(piece)).get_metadata_value("Title") == text

import ots
import pytest
from conftest import compute_iou, get_error_message
from fontTools.ttLib import TTFont
from PIL import Image, ImageDraw, ImageFont

from calli_model import CharIndex
from calli_model.export.font import build_font
from calli_model.references.font_file import FontFile
from calli_model.rendering.ink_settings import SOLID

CHARS, NAME = "i國，“”—…Ａ１國", "我的 <字> & Co"


@pytest.fixture(scope="module")
def font_path(pipe, tmp_path_factory):
    path = tmp_path_factory.mktemp("font") / "style.ttf"
    path.write_bytes(build_font(pipe, CHARS, "颜真卿", NAME, exact_strokes=True)[0])
    return path


def test_the_tables_are_valid_and_complete(font_path):
    assert ots.sanitize(str(font_path), capture_output=True).returncode == 0
    font = TTFont(font_path)
    assert [str(font["name"].getName(1, 3, 1, language)) for language in (0x409, 0x804)] == [NAME, NAME]
    assert font["glyf"][".notdef"].numberOfContours == 2
    os2, post = font["OS/2"], font["post"]
    assert min(post.underlineThickness, os2.yStrikeoutSize, os2.ySubscriptYSize, -post.underlinePosition) > 0
    assert (font["hhea"].caretSlopeRise, font["vhea"].caretSlopeRun, list(font["gasp"].gaspRange)) == (1, 1, [0xFFFF])
    assert os2.usWinAscent >= font["head"].yMax and os2.usWinDescent >= -font["head"].yMin


def test_punctuation_and_full_width_letters_take_one_em(font_path):
    font = TTFont(font_path)
    advances = {chr(code): font["hmtx"][name][0] for code, name in font.getBestCmap().items()}
    assert {advances[char] for char in CHARS[1:]} == {1000}
    assert advances["i"] < 500


def test_punctuation_has_horizontal_and_vertical_forms(font_path):
    font = TTFont(font_path)
    glyphs, names = font["glyf"], {char: font.getBestCmap()[ord(char)] for char in CHARS}
    vertical_names = font["GSUB"].table.LookupList.Lookup[0].SubTable[0].mapping
    horizontal = {char: glyphs[name] for char, name in names.items()}
    vertical = {char: glyphs[vertical_names[names[char]]] for char in "，“”—…"}
    assert horizontal["”"].xMax < 500 < horizontal["“"].xMin
    assert vertical["“"].yMax < 380 < vertical["”"].yMin
    assert horizontal["，"].xMax < 500 < vertical["，"].xMin and horizontal["，"].yMax < 380 < vertical["，"].yMin
    assert horizontal["—"].xMin <= 0 and horizontal["—"].xMax >= 1000
    assert vertical["…"].numberOfContours == 3 and vertical["…"].xMax - vertical["…"].xMin < 200


def test_the_font_draws_the_glyph_and_can_supply_references(pipe, font_path):
    image = Image.new("L", (500, 500), 255)
    ImageDraw.Draw(image).text((0, 440), "國", 0, ImageFont.truetype(str(font_path), 500), anchor="ls")
    position = sorted(code for code in TTFont(font_path).getBestCmap() if not chr(code).isspace()).index(ord("國"))
    (glyph,) = pipe.sample(pipe.encode_text(CharIndex.of("國"), "颜真卿", start=position, exact_strokes=True))
    assert compute_iou(image, glyph.image(500, SOLID)) > 0.94
    conditioning = pipe.encode_text(CharIndex.of("國"), "颜真卿", font=FontFile(font_path))
    assert conditioning.conditions[0].reference.source == "font"


def test_a_long_name_or_no_characters_is_refused(pipe):
    assert "31" in get_error_message(build_font, pipe, "永", "楷书", "a" * 32)
    assert "not 0" in get_error_message(build_font, pipe, " ", "楷书")

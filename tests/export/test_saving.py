from pathlib import Path

import pytest
from conftest import get_error_message
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from calli_model.export.options import OutputOptions
from calli_model.export.paths import get_glyph_paths, lock_unused_directory, reserve_path, sanitize_file_name
from calli_model.export.saving import save_glyphs, save_pieces
from calli_model.piece.layout import arrange


@pytest.mark.parametrize("suffix", [".png", ".JPG", ".tif"])
def test_images_carry_their_size_and_dpi(poem, tmp_path, suffix):
    (path,) = save_pieces(arrange(poem[:1]), tmp_path / f"a{suffix}", OutputOptions(page_size="2x1in", dpi=150))
    with Image.open(path) as image:
        assert image.size == (300, 150)
        assert tuple(map(float, image.info["dpi"])) == pytest.approx((150, 150), abs=0.1)


@pytest.mark.parametrize(("suffix", "mode"), [(".png", "RGBA"), (".jpg", "RGB"), (".webp", "RGBA"), (".tif", "RGBA")])
def test_a_fan_is_transparent_where_the_format_allows(poem, tmp_path, suffix, mode):
    piece, options = arrange(poem[:2], "fan"), OutputOptions(width=300)
    paths = save_pieces(piece, tmp_path / f"fan{suffix}", options, mask_path=tmp_path / "mask.png")
    assert [(Image.open(path).mode, Image.open(path).width) for path in paths] == [(mode, 300), ("L", 300)]


def test_numbered_pages_never_replace_a_file(poem, tmp_path):
    pieces, options = [arrange(poem[:1])] * 2, OutputOptions(width=32)
    assert [path.name for path in save_pieces(pieces, tmp_path / "a.png", options)] == ["a-1.png", "a-2.png"]
    assert "a-1.png" in get_error_message(save_pieces, pieces, tmp_path / "a.png", options)


def test_a_used_or_locked_glyph_directory_is_refused(poem, tmp_path):
    (tmp_path / "readme.txt").touch()
    with lock_unused_directory(tmp_path):
        assert "Another command" in get_error_message(save_glyphs, poem[:1], tmp_path, 16)
    save_glyphs(poem[:1], tmp_path, 16)
    assert "001_春.png" in get_error_message(save_glyphs, poem[1:], tmp_path, 16)
    assert {path.name for path in tmp_path.iterdir()} == {"readme.txt", "001_春.png"}


def test_reserved_names_are_distinct(tmp_path):
    with (
        reserve_path(tmp_path, "calli", ".png") as first,
        reserve_path(tmp_path, "calli", ".png", excluded=[Path("Calli-2.png")]) as second,
    ):
        assert (first.name, second.name) == ("calli-1.png", "calli-3.png")


@given(st.text() | st.sampled_from(["..", "../a", "CON", "nul.txt", "-rf", "永" * 300, "a\\b:c"]))
def test_any_text_gives_a_plain_file_name(text):
    name = sanitize_file_name(text)
    assert name == Path(name).name and name[0] not in ".-" and len(name.encode()) < 128
    assert not set(name) & set('<>:"/\\|?*\0\n')
    assert name.upper().split(".")[0] not in ("CON", "NUL")


def test_glyph_names_sort_in_reading_order(tmp_path):
    names = [path.name for path in get_glyph_paths(tmp_path, ["/", "a", "⿰山/", None])]
    assert names == ["001_U+002F.png", "002_a.png", "003_U+2FF0.png", "004.png"]
    paths = get_glyph_paths(tmp_path, "永" * 1200)
    assert paths == sorted(paths)

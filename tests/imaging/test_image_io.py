import base64
import io

import numpy as np
import pytest
from conftest import compute_iou, get_error_message
from page_fixtures import draw_glyph
from PIL import Image, ImageOps

from calli_model.imaging.image_io import apply_mask, iterate_pages, list_image_files, open_image
from calli_model.skeleton.skeletonize import skeletonize
from calli_model.text_decoding import decode_text

# 64 x 64 px, black on the left and white on the right. The HEIC plug-in only decodes.
HEIC = base64.b64decode(
    "AAAAHGZ0eXBoZWljAAAAAG1pZjFoZWljbWlhZgAAAVZtZXRhAAAAAAAAACFoZGxyAAAAAAAAAABwaWN0AAAAAAAAAAAAAAAAAAAAACJpbG9jAAAA"
    "AERAAAEAAQAAAAABegABAAAAAAAAAB8AAAAjaWluZgAAAAAAAQAAABVpbmZlAgAAAAABAABodmMxAAAAAA5waXRtAAAAAAABAAAA1mlwcnAAAAC3"
    "aXBjbwAAAHhodmNDAQNwAAAAkAAAAAAAHvAA/P34+AAADwNgAAEAGEABDAH//wNwAAADAJAAAAMAAAMAHroCQGEAAQArQgEBA3AAAAMAkAAAAwAA"
    "AwAeoCCBBZbqSSmubgIaDAgAAAMAyAAAAwAIQGIAAQAHRAHBcrAiQAAAABNjb2xybmNseAABAA0ABoAAAAAUaXNwZQAAAAAAAABAAAAAQAAAABBw"
    "aXhpAAAAAAMICAgAAAAXaXBtYQAAAAAAAAABAAEEgQIDBAAAACdtZGF0AAAAGygBrwngIYU0pf//xRFSqzj/wdtTmFZv/+Pn/w=="
)


@pytest.mark.parametrize(("suffix", "image_format"), [("avif", "AVIF"), ("JFIF", "JPEG"), ("jp2", "JPEG2000")])
def test_phone_and_scanner_formats_are_read(tmp_path, suffix, image_format):
    glyph = draw_glyph("永", 8, 128)
    glyph.convert("RGB").save(tmp_path / f"a.{suffix}", image_format)
    (path,), warnings = list_image_files([tmp_path])
    assert not warnings and compute_iou(open_image(path).convert("L"), glyph) > 0.95


def test_heic_is_read():
    values = np.asarray(open_image(io.BytesIO(HEIC), "a.HEIC").convert("L"))
    assert values[:, :30].max() < 30 and values[:, 34:].min() > 225


@pytest.mark.parametrize("suffix", ["tif", "pdf"])
def test_every_page_of_a_document_is_read_at_its_resolution(tmp_path, suffix):
    first, *others = pages = [draw_glyph(char) for char in "永和九"]
    first.save(path := tmp_path / f"pages.{suffix}", save_all=True, append_images=others, resolution=400)
    for actual, expected in zip(list(iterate_pages(path)), pages, strict=True):
        assert abs(actual.width - expected.width) <= 1
        assert compute_iou(actual.convert("L").resize(expected.size), expected) > 0.9
    assert "several pages" in get_error_message(open_image, path)


def test_a_directory_is_listed_in_numeric_order_and_other_files_are_named(tmp_path):
    for name in ("10.png", "2.PNG", "1.jpg", "scan.psd", ".DS_Store", "Thumbs.db"):
        (tmp_path / name).touch()
    paths, warnings = list_image_files([tmp_path])
    assert [path.name for path in paths] == ["1.jpg", "2.PNG", "10.png"]
    assert warnings == ["Left out, as not images: scan.psd."]


@pytest.mark.parametrize("opacity", [0.15, 0.4, 1])
@pytest.mark.parametrize("is_inverted", [False, True])
def test_a_mask_of_any_opacity_and_polarity_gives_the_shape(opacity, is_inverted):
    alpha = opacity * np.asarray(ImageOps.invert(draw_glyph("永"))) / 255
    image = apply_mask(Image.new("RGB", (512, 512)), 1 - alpha if is_inverted else alpha)
    assert skeletonize(image) == skeletonize(draw_glyph("永"))


def test_unreadable_files_are_rejected(tmp_path):
    draw_glyph("永").save(data := io.BytesIO(), "PNG")
    for name in ("truncated.png", "truncated.pdf"):
        assert f"{name} is damaged" in get_error_message(open_image, io.BytesIO(data.getvalue()[:400]), name)
        assert "does not exist" in get_error_message(open_image, tmp_path / name)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("text", ["永", "王喆\r\n李堃", "張三,龍年大吉", "name", ""])
def test_text_is_decoded(text, encoding):
    assert decode_text(text.encode(encoding), "a.txt") == text


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
@pytest.mark.parametrize("text", ["山水", "一", "谢谢", "詩", "1.png,山", "王·李", "抽罐笆壯", "虔幗"])
def test_text_that_is_valid_in_both_utf8_and_gbk_is_decoded(text, encoding):
    assert decode_text(text.encode(encoding), "a.txt") == text


@pytest.mark.parametrize("text", ["café", "25°", "дом", "αβγ", "𠮷"])
def test_short_utf8_text_is_not_read_as_gbk(text):
    assert decode_text(text.encode(), "a.txt") == text


def test_utf16_table_without_byte_order_mark_is_rejected():
    assert "is not UTF-8" in get_error_message(decode_text, "a.png,永".encode("utf-16-le"), "a.csv")

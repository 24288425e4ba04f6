import zipfile

from conftest import get_error_message
from page_fixtures import POEM, draw_glyph, draw_page
from PIL import Image

from calli_model.export.font import build_font
from calli_model.skeleton.skeletonize import extract_glyph_ink
from training.data.prepare import prepare_glyphs
from training.lora.samples import create_samples, load_samples


def get_text(sample_set):
    return "".join(sample.char or "□" for sample in sample_set.samples)


def test_a_text_labels_numbered_files_in_numeric_order(tmp_path):
    text = "永和九年岁在癸丑暮春之初"
    for number, char in enumerate(text, 1):
        draw_glyph(char, 8, 160).save(tmp_path / f"{number}.png")
    sample_set = load_samples(tmp_path, text)
    assert get_text(sample_set) == text
    assert all(
        (sample.ink == extract_glyph_ink(draw_glyph(sample.char, 8, 160))).all() for sample in sample_set.samples
    )


def test_unlabeled_pages_and_glyphs_are_split_and_recognized(tmp_path):
    draw_page(POEM[:10], 5).save(tmp_path / "scan 1.jpg")
    draw_glyph("明").save(tmp_path / "scan 2.png")
    (tmp_path / "notes.docx").touch()
    sample_set = load_samples(tmp_path)
    text = get_text(sample_set)
    assert all(char in ("□", expected) for char, expected in zip(text, POEM[:10] + "明", strict=True))
    assert text.count("□") <= 3
    assert "notes.docx" in sample_set.warnings[0]
    assert sample_set.render_preview().size == (11 * 128, 128)


def test_a_placeholder_in_the_text_leaves_an_image_unlabeled():
    assert get_text(create_samples([draw_glyph(char) for char in "永和九"], "永□九")) == "永□九"


def test_a_row_with_several_characters_is_a_page(tmp_path):
    draw_glyph("永").save(tmp_path / "a.png")
    draw_page("不觉晓", 3).save(tmp_path / "page.png")
    table = "file_name,char,script,style\na.png,永,楷书,某人\npage.png,{},楷书,某人"
    (tmp_path / "metadata.csv").write_text(table.format("不觉晓。"), "utf-8")
    assert get_text(load_samples(tmp_path)) == "永不觉晓"
    assert prepare_glyphs([tmp_path], tmp_path / ".shards") == (4, [])
    (tmp_path / "metadata.csv").write_text(table.format(POEM), "utf-8")
    assert "page.png: The page splits into 3" in get_error_message(load_samples, tmp_path)


def test_unusable_samples_are_named(tmp_path):
    (tmp_path / "坏.png").write_bytes(b"not an image")
    Image.new("L", (64, 64), 255).save(tmp_path / "空.png")
    message = get_error_message(load_samples, tmp_path)
    assert "坏.png" in message and "空.png" in message


def test_a_script_that_the_samples_do_not_resemble_gives_a_warning(poem):
    images, text = [glyph.image(160) for glyph in poem], "春眠不觉晓"
    assert not create_samples(images, text, script="楷书").warnings
    assert "not 篆书" in create_samples(images, text, script="篆书").warnings[-1]


def test_a_row_may_name_a_font(pipe, tmp_path):
    def write_archive(text):
        with zipfile.ZipFile(tmp_path / "set.zip", "w") as archive:
            archive.writestr("Style.TTF", font)
            archive.writestr("metadata.csv", f"file_name,char,script,style\nStyle.TTF,{text},楷书,某人")
        return tmp_path / "set.zip"

    font = build_font(pipe, "永和山a", "颜真卿", "Style")[0]
    assert sorted(get_text(load_samples(write_archive("")))) == sorted("永和山")
    assert get_text(load_samples(write_archive("山、永"))) == "山永"
    assert prepare_glyphs([write_archive("")], tmp_path / "shards") == (3, [])
    assert "Style.TTF has no 水" in get_error_message(load_samples, write_archive("山水"))

import csv
import io
import sys
from pathlib import Path

import numpy as np
import pypdfium2
import pytest
from conftest import ROOT, compute_iou, get_error_message, run_command, run_in_subprocess, run_train_command
from PIL import Image
from sampling_stubs import forbid_sampling, stub_sampling  # noqa: F401

from calli_model.cli.common import parse_lora_arguments
from calli_model.cli.edit_masks import read_edit_mask
from calli_model.piece.compose import compose
from calli_model.piece.render import paint
from calli_model.rendering.ink_settings import InkSettings

PAGE = ROOT / "workflows/inputs/calli-page.jpg"


@pytest.fixture(autouse=True)
def enter_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_line(line):
    run_command(*line.split())


def list_files(directory="."):
    return sorted(path.name for path in Path(directory).iterdir())


def test_write_gives_the_pixels_of_the_library(pipe):
    run_line("write 山水 -p 颜真卿 --seed 3 --dryness 0.7 --width 400 -o 诗.png --glyphs 字 --size 64")
    glyphs, texture = pipe.write("山水", "颜真卿", seed=3), InkSettings(dryness=0.7)
    assert np.array_equal(Image.open("诗.png"), paint(compose(pipe, glyphs, seed=3)[0], 400, texture=texture).image)
    assert list_files("字") == ["001_山.png", "002_水.png"]
    assert np.array_equal(Image.open("字/002_水.png"), glyphs[1].image(64, texture))


def test_restyle_gives_the_glyphs_of_the_library(pipe, poem):
    poem[0].image().save("a.png")
    run_command("restyle", "a.png", "-p", "隶书", "--seed", 5, "--glyphs", "out")
    assert compute_iou(Image.open("out/001.png"), pipe.restyle([poem[0].image()], "隶书", seed=5)[0].image()) > 0.99


def create_stroke_mask(background, color):
    image = Image.new("RGBA", (512, 512), background)
    image.paste(color, (150, 400, 360, 420))
    return image


@pytest.mark.parametrize(
    ("background", "color"),
    [
        ("black", "white"),
        ((0, 0, 0, 0), "white"),
        ((255, 255, 255, 0), "white"),
        ((0, 0, 0, 0), (255, 0, 0, 100)),
        ("white", (0, 0, 0, 0)),
    ],
)
def test_an_edit_mask_is_where_the_user_painted(background, color):
    mask = read_edit_mask(create_stroke_mask(background, color)) > 0.5
    assert mask.mean() == pytest.approx(210 * 20 / 512**2, rel=0.05)
    assert mask[len(mask) * 410 // 512, len(mask) // 2]


def test_editing_with_a_transparent_mask():
    create_stroke_mask((0, 0, 0, 0), "white").save("mask.png")
    run_line("write 一一 -p 楷书 --edit 2 add mask.png --dryness 0 --glyphs out")
    assert [Image.open(path).getpixel((256, 410)) < 128 for path in sorted(Path("out").iterdir())] == [False, True]


@pytest.mark.usefixtures("forbid_sampling")
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--on image.png --width 500", "--width"),
        ("--on image.png --paper red", "--paper"),
        ("--on image.png -o a.pdf", "a.pdf"),
        ("--on image.png --at 2 0 1", "0 to 1"),
        ("--on missing.png", "missing.png"),
        ("--at 0 0 1", "--on"),
        ("--size 64", "--glyphs"),
        ("--glyphs out --seal 清风", "--output"),
        ("--first-seal 朱文", "--seal"),
        ("--inscription-prompt 楷书", "--inscription"),
        ("--shift 0.1 0", "move"),
        ("--edit 1 smudge image.png", "smudge"),
        ("--edit 1 add image.png", "square"),
        ("--redo 3 1", "3"),
        ("--redo 1 -1", "-1"),
        ("--steps 0", "steps"),
        ("--dryness 2", "dryness"),
        ("--ink rgb(300,0,0) -o a.svg", "300"),
        ("--paper cardboard", "cardboard"),
        ("--format 对联", "couplet"),
        ("--seal 😀", "😀"),
        ("--inscription 清风 --inscription-prompt 篆书", "篆书"),
        ("--page-size A0 --dpi 1200", "megapixels"),
        ("--page-size A4 --sheet-size A5 -o a.pdf", "A5"),
        ("--sheet-size A4 -o a.png", "PDF"),
        ("-o a.gif", "a.gif"),
        ("-o image.png/a.png", "Cannot write"),
        ("-o a.png --mask sub/../A.PNG", "Two outputs"),
        ("-o out/001_山.png --glyphs out", "Two outputs"),
        ("--text-file image.png", "not both"),
    ],
)
def test_a_bad_or_useless_option_is_refused_before_generating(options, cause):
    Image.new("RGB", (40, 30), "white").save("image.png")
    assert cause in get_error_message(run_command, "write", "山水", "-p", "楷书", *options.split())
    assert list_files() == ["image.png"]


@pytest.mark.usefixtures("forbid_sampling")
def test_no_command_overwrites_its_input(poem):
    poem[0].image().save("001.png")
    before = Path("001.png").read_bytes()
    Path("link.png").hardlink_to("001.png")
    Path("base.safetensors").touch()
    for line in (
        "restyle 001.png -p 楷书 -o link.png",
        "restyle 001.png -p 楷书 -o sub/../001.png",
        "restyle 001.png -p 楷书 --glyphs .",
        "write 永 -p 楷书 --on 001.png -o 001.png",
        "write 永 -p 楷书 --paper 001.png --mask 001.png",
        "sheet 永 -p 楷书 --paper 001.png -o 001.png",
        "split 001.png --glyphs out -o link.png",
    ):
        assert "also an input" in get_error_message(run_line, line)
    line = "lora 001.png --name a --script 楷书 --checkpoint base.safetensors -o base.safetensors"
    assert "also an input" in get_error_message(run_train_command, *line.split())
    assert Path("001.png").read_bytes() == before


@pytest.mark.usefixtures("stub_sampling")
@pytest.mark.parametrize("encoding", ["gbk", "utf-16", "utf-8-sig"])
def test_standard_input_from_windows(monkeypatch, encoding):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO("春风\r\n".encode(encoding))))
    run_line("write - -p 楷书 --glyphs out --size 16")
    assert list_files("out") == ["001_春.png", "002_风.png"]


@pytest.mark.usefixtures("stub_sampling")
def test_default_names_are_new_and_several_pages_make_a_pdf():
    run_line("write 山 -p 楷书 --width 32 --mask calli-1.png")
    run_line("write 山高，水长 -p 楷书 --title 清风 --separate-strips")
    assert list_files() == ["calli-1.pdf", "calli-1.png", "calli-2.png"]
    assert len(pypdfium2.PdfDocument("calli-1.pdf")) == 3


@pytest.mark.usefixtures("stub_sampling")
def test_a_batch_goes_to_a_directory_or_a_pdf():
    Path("names.csv").write_bytes("姓名\r\n张三\r\n张三\r\n../李四\r\n".encode("gbk"))
    run_line("batch names.csv -p 楷书 --width 64 --file-type jpg -o cards")
    assert list_files("cards") == ["001_张三.jpg", "002_张三.jpg", "003__李四.jpg"]
    assert "already holds" in get_error_message(run_line, "batch names.csv -p 楷书 -o cards")
    run_line("batch names.csv -p 楷书 --page-size 90x55mm -o cards.pdf")
    assert len(pypdfium2.PdfDocument("cards.pdf")) == 3


@pytest.mark.usefixtures("stub_sampling")
def test_every_page_of_a_tiff_is_split_and_restyled():
    Image.open(PAGE).save("pages.tif", save_all=True, append_images=[Image.open(PAGE)])
    run_command("split", "pages.tif", "--text", "山高水长风和日丽" * 2, "--glyphs", "out")
    rows = list(csv.DictReader(Path("out/metadata.csv").read_text("utf-8-sig").splitlines()))
    assert "".join(row["char"] for row in rows) == "山高水长风和日丽" * 2
    assert [row["file_name"] for row in rows] == list_files("out")[:-1]
    run_line("restyle pages.tif --page -p 楷书 --width 64 -o new.png")
    assert list_files() == ["new-1.png", "new-2.png", "out", "out-preview-1.png", "out-preview-2.png", "pages.tif"]


def test_a_mistake_is_one_line():
    result = run_in_subprocess("calli_model.cli", "write", "。", "--prompt", "楷书")
    assert (result.returncode, result.stdout, result.stderr.count("\n")) == (1, "", 1)
    assert result.stderr.startswith("Error: There is nothing to write")


def test_a_successful_command_prints_only_its_result_and_imports_only_what_it_needs(monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    result = run_in_subprocess("calli_model.cli", "write", "永", "-p", "楷书", "--width", 64)
    lines = result.stderr.splitlines()
    assert (result.stdout, [line for line in lines if not line.startswith("import time:")]) == ("calli-1.png\n", [])
    modules = {line.split("|")[-1].strip() for line in lines}
    assert not modules & {"reportlab", "matplotlib", "pypinyin", "pypdfium2", "calli_model.export.outlines"}


@pytest.mark.parametrize(
    "arguments", [("calli_model.cli", "--help"), ("calli_model.cli", "styles"), ("training", "--help")]
)
def test_quick_commands_do_not_import_torch(arguments, monkeypatch):
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    result = run_in_subprocess(*arguments)
    assert result.returncode == 0 and "click" in result.stderr
    assert "torch" not in result.stderr and ("styles" in arguments or "numpy" not in result.stderr)
    assert ("颜真卿" if "styles" in arguments else "Commands") in result.stdout


def test_help_follows_the_locale(monkeypatch):
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    assert "每行的字数" in run_in_subprocess("calli_model.cli", "write", "--help").stdout


def test_lora_strengths_and_windows_paths():
    parsed = parse_lora_arguments(["a:0.5", r"C:\a", r"C:\a:-1"])
    assert [(str(path), strength) for path, strength in parsed] == [("a", 0.5), (r"C:\a", 1), (r"C:\a", -1)]


def test_keep_is_refused_where_nothing_is_converted(tmp_path):
    assert "--keep" in get_error_message(
        run_command, "write", "范", "-p", "楷书", "--keep", "范", "-o", tmp_path / "a.png"
    )


def test_invent_is_reported_outside_cursive_script(tmp_path, capsys):
    run_command("write", "永", "-p", "楷书", "--invent", "-o", tmp_path / "a.png")
    assert "--invent has no effect" in capsys.readouterr().err

import bz2
import json
import lzma

import numpy as np
import pytest
from conftest import get_error_message, run_train_command
from font_fixtures import save_bar_font

from calli_model.references.assembly import Donor
from calli_model.references.storage import ReferenceFile
from calli_model.serialization.safetensors_file import SafetensorsFile
from calli_model.skeleton.strokes import SKELETON_EXTENT, compute_bounds
from calli_model.text.charsets import get_charset
from calli_model.text.conversion import convert_to_traditional


@pytest.fixture
def downloads(tmp_path):
    directory = tmp_path / "downloads"
    (directory / "hanzi-writer-data").mkdir(parents=True)
    files = {
        "hanzi-writer-data/一.json": json.dumps({"medians": [[[100, 400], [900, 400]]]}),
        "ids_lv2.txt": "婷\t⿰女亭(.,J)\n妹\t⿰女未\n姑\t⿰女古\n娃\t⿰女圭\n媒\t⿰女某\n妙\t⿰女少\n刁\t⿹𠃌㇀\n",
        "Allographs.txt": "# comment\n髪髮\n",
        "SealVariants.txt": "# comment\n年\t秊\n",
        "STPhrases.txt": "理发\t理髮\n",
        "phrase.occ": "的 90000\n發 900\n髮 90\n發財 50\n財 300\n",
    }
    for name, text in files.items():
        (directory / name).write_text(text, "utf-8")
    (directory / "Unihan_DictionaryLikeData.txt.bz2").write_bytes(bz2.compress(b"U+2B5AF\tkUnihanCore2020\tG\n"))
    (directory / "Unihan_Variants.txt.bz2").write_bytes(bz2.compress(b"U+596C\tkZVariant\tU+734E\n"))
    return directory


def run_forms(downloads, step):
    run_train_command("forms", downloads, "seal.zip", "-o", downloads.parent, "--only", step)


def create_loader(path):
    file = SafetensorsFile(path, "table")
    return lambda key: json.loads(lzma.decompress(file[key].tobytes()))


def test_fonts_are_traced_and_scaled(downloads):
    for name in ("TW-Kai-98_1.ttf", "KouzanBrushFontSousyo.ttf"):
        save_bar_font(downloads / name, chars="一丁A")
    for name in ("long-cang-1-400-normal.woff2", "liu-jian-mao-cao-1-400-normal.woff2"):
        save_bar_font(downloads / name, "woff2", "一A")
    save_bar_font(downloads / "TW-Kai-Ext-B-98_1.ttf", chars="𫖯𠀀")
    run_forms(downloads, "fonts")
    supplement = ReferenceFile(downloads.parent / "tw-kai-supplement.safetensors")
    assert [char in supplement for char in "一𫖯丁𠀀"] == [True, True, False, False]
    assert compute_bounds(supplement["𫖯"])[1] == pytest.approx([SKELETON_EXTENT, 0], abs=0.03)


def test_the_context_model_learns_from_poems(downloads, capsys):
    rng = np.random.default_rng(0)
    chars = [*get_charset("big5-common")[2000:2080]]
    poems = [f"{''.join(rng.choice(chars, 3))}{ending}。" for ending in ("白髮", "花發") for _ in range(100)]
    (downloads / "poems.txt.xz").write_bytes(lzma.compress("\n".join(poems).encode()))
    run_forms(downloads, "conversion")
    assert "conversion: 0 of" in capsys.readouterr().out
    loader = create_loader(downloads.parent / "conversion.safetensors")
    conversions = convert_to_traditional(f"{chars[0] * 3}白发 {chars[0] * 3}花发", loader=loader)
    assert [conversions[index].char for index in (4, 10)] == ["髮", "發"]


def test_donors_separate_the_radical_from_the_component(downloads):
    run_forms(downloads, "components")
    loader = create_loader(downloads.parent / "components.safetensors")
    assert loader("decompositions")["婷"] == "⿰女亭" and "刁" not in loader("decompositions")
    assert loader("variants")["髪"] == "髮"
    donors = loader("seal")["templates"]["⿰女_"]["donors"]
    assert donors
    for donor in donors:
        radical, component = Donor(*donor).split_strokes("seal")
        assert compute_bounds(radical)[0][0] < 0.45 < compute_bounds(component)[0][0]


def test_a_missing_source_is_named(downloads):
    assert "poems.txt.xz" in get_error_message(run_forms, downloads, "conversion")

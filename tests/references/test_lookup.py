import subprocess
import sys

import numpy as np
import pytest
from conftest import get_error_message
from hypothesis import given
from hypothesis import strategies as st

from calli_model import CalliError, CharIndex
from calli_model.references.lookup import (
    find_missing_references,
    get_exact_reference,
    get_stroke_order,
    look_up_references,
)
from calli_model.skeleton.strokes import compute_bounds, compute_distance_field, draw_strokes, fit_strokes
from calli_model.text.charsets import get_charset
from calli_model.text.ids_composition import build_ids


def look_up(text, script, **options):
    return look_up_references(CharIndex.of(text, **options), script)


def get_drawn_text(text, script, **options):
    return "".join(reference.char for reference in look_up(text, script, **options)[0])


@given(
    st.text(st.one_of(st.characters(), st.sampled_from("后发干婷玕⿰⿱⿺⿴山 ，\n.1")), max_size=12),
    st.sampled_from(["楷书", "草书", "篆书"]),
    st.booleans(),
)
def test_any_text_gets_a_skeleton_for_each_character_or_is_refused(text, script, traditional):
    try:
        index = CharIndex.of(text, traditional)
        references, _ = look_up_references(index, script)
    except CalliError as error:
        assert "\n" not in str(error)
    else:
        assert len(references) == len(index.characters)
        assert all(np.abs(np.concatenate(reference.strokes) - 0.5).max() <= 0.5 for reference in references)


def test_a_character_without_a_form_is_named():
    assert "😀" in get_error_message(look_up, "春😀", "楷书")
    assert "invented" in get_error_message(look_up, "奭", "草书")
    assert "invented" in look_up("奭", "草书", invent=True)[1][0]


def test_seal_script_never_borrows_standard_strokes():
    with pytest.raises(CalliError, match="凹"):
        look_up("凹", "篆书", invent=True)


def test_coverage():
    ideographs = [chr(code) for code in (*range(0x3400, 0x4DB6), *range(0x4E00, 0x9FA6, 7))]
    assert not find_missing_references(CharIndex.of_each([*ideographs, *"azAZ09.%αのアー々Ａ１𠮷𫖯𬀩鿏"]), "楷书")
    common = CharIndex.of_each(get_charset("common"))
    assert not find_missing_references(common, "草书")
    assert set(find_missing_references(common, "篆书")) <= set("凹凸乒乓甩")
    assert not find_missing_references(CharIndex.of("淚迴劒寂嗟猨疎由蠟怎暝黛憔棹 含情欲说宫中事 墙里秋千"), "篆书")
    assert not find_missing_references(CharIndex.of("猨歷桮錄曆佈 晴川歷歷漢陽樹"), "草书")


@pytest.mark.parametrize(
    ("typed", "script", "expected"),
    [
        ("鹏程三万里", "篆书", "鵬程三萬里"),
        ("雨后 龍", "篆书", "雨後龍"),
        ("墙里秋千", "篆书", "牆裏秋千"),
        ("劒疎", "篆书", "劍疏"),
        ("白发", "草书", "白髮"),
        ("出发", "草书", "出發"),
        ("人面制度", "草书", "人面制度"),
        ("癸丑", "草书", "癸丑"),
        ("歷历史", "草书", "歷歷史"),
    ],
)
def test_historical_scripts_draw_the_intended_word(typed, script, expected):
    assert get_drawn_text(typed, script) == expected


def test_substitutions_are_reported_and_plain_conversion_is_not():
    references, warnings = look_up("听花", "篆书")
    assert [reference.char for reference in references] == ["聽", "華"]
    assert warnings == ["篆书 writes these in an older or variant form: 花→華."]


def test_a_name_keeps_its_own_character_where_a_poem_takes_a_loan():
    assert (get_drawn_text("范妙", "篆书", has_names=True), get_drawn_text("妙", "篆书")) == ("范妙", "眇")


@pytest.mark.parametrize("script", ["篆书", "草书"])
def test_a_missing_form_is_assembled_from_the_same_script_and_reported(script):
    (reference,), warnings = look_up("嫭", script)
    assert (reference.source, reference.char) == ("assembled", "嫭")
    assert "assembled" in warnings[0] and "嫭" in warnings[0]


def test_an_assembled_component_is_its_seal_form():
    def normalize(strokes):
        center, size = compute_bounds(strokes)
        return fit_strokes([(stroke - center) / size for stroke in strokes], 0.9)

    def compute_distance(first, second):
        return compute_distance_field(normalize(first), 64)[draw_strokes(normalize(second), 64) > 0].mean()

    seal, standard = (get_exact_reference("亭", script).strokes for script in ("篆书", "楷书"))
    assembled = look_up("婷", "篆书")[0][0].strokes
    radical, component = assembled[: -len(seal)], assembled[-len(seal) :]
    assert compute_bounds(radical)[0][0] < compute_bounds(component)[0][0] - 0.15
    assert compute_distance(seal, component) < 0.5 * compute_distance(standard, component)


@pytest.mark.parametrize("text", ["為爲", "說説", "戶户", "內内", "啟啓"])
def test_separately_encoded_forms_are_drawn_differently(text):
    references = look_up(text, "楷书")[0]
    assert [reference.char for reference in references] == list(text)
    assert [reference.source for reference in references] == ["tw-kai-supplement", "medians"]


def test_taiwan_shapes_are_on_offer_at_the_same_scale():
    for mainland, taiwan in zip(look_up("骨過", "楷书")[0], look_up("骨過", "楷书", taiwan=True)[0], strict=True):
        assert (mainland.source, taiwan.source) == ("medians", "tw-kai-supplement")
        assert compute_bounds(taiwan.strokes)[1] == pytest.approx(compute_bounds(mainland.strokes)[1], abs=0.12)


def test_skeletons_keep_their_strokes_and_sizes():
    assert [len(get_stroke_order(char)) for char in "一永藏爲"] == [1, 5, 17, 12]
    assert get_stroke_order("為") is None
    small, large = (compute_bounds(get_exact_reference(char, "楷书").strokes)[1].prod() for char in "口國")
    assert small < 0.7 * large


def test_joined_components_keep_every_stroke_in_position():
    text = build_ids("山", build_ids("上", "下", "stacked"), "beside") + build_ids("辶", "十", "包围")
    (beside, enclosed), _ = look_up(text, "楷书")
    assert (len(beside.strokes), len(enclosed.strokes)) == (9, 5)
    left, top, bottom = (compute_bounds(beside.strokes[index : index + 3])[0] for index in (0, 3, 6))
    assert left[0] < top[0] and top[1] < bottom[1]
    outer, inner = compute_bounds(enclosed.strokes[:3])[0], compute_bounds(enclosed.strokes[3:])[0]
    assert inner[0] > outer[0] and inner[1] < outer[1]


def test_only_seal_script_imports_torch():
    program = """
import sys
from calli_model import CharIndex
from calli_model.references.lookup import look_up_references
for script in ("楷书", "行书", "隶书", "草书"):
    look_up_references(CharIndex.of("白发玕", traditional=True), script)
assert "torch" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0

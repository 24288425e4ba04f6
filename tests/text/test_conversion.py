import pytest
from hypothesis import given
from hypothesis import strategies as st

from calli_model import CharIndex
from calli_model.text.charsets import get_charset
from calli_model.text.context_model import CONVERSION_TABLE
from calli_model.text.conversion import is_simplified_only
from calli_model.text.json_table import TABLE_DIRECTORY
from calli_model.text.readings import READINGS


def convert_text(text, **options):
    return "".join(character.char + character.after for character in CharIndex.of(text, True, **options).characters)


def parse_pairs(pairs):
    return [pair.split(">") for pair in pairs.split()]


@pytest.mark.parametrize(
    ("typed", "expected"),
    parse_pairs("""
    恭祝发财>恭祝發財 蜡炬成灰泪始干>蠟炬成灰淚始乾 子丑寅卯>子丑寅卯 大如斗>大如斗 伟大历程>偉大歷程
    展示了如何>展示了如何 孤蓬万里征>孤蓬萬里征 残钟广陵树>殘鐘廣陵樹 锦城虽云乐>錦城雖云樂 余亦能高咏>余亦能高詠
    同是长干人>同是長干人 发财>發財 干杯>乾杯 家里>家裏 皇后白发三千丈>皇后白髮三千丈 后来出发>後來出發
    岁在癸丑>歲在癸丑 孔子云>孔子云 美人相并立琼轩>美人相並立瓊軒 含情欲说宫中事>含情欲說宮中事 被发明>被發明
    余生>餘生 于是>於是 钟声>鐘聲 朴素>樸素 范围>範圍 夸父逐日>夸父逐日
    胡子>鬍子 手表>手錶 恶心>噁心 沈阳>瀋陽 赠于小明>贈于小明 余府喜事>余府喜事 于家大院>于家大院
    """),
)
def test_readings_are_chosen_by_context(typed, expected):
    assert convert_text(typed) == expected


@pytest.mark.parametrize(
    "text", ["仍憐故鄉水萬里送行舟荆", "床峰群灶粽", "余獨愛蓮", "為爲說説", "子曰 詩云 萬里 干 后"]
)
def test_traditional_text_is_unchanged(text):
    assert convert_text(text) == text


def test_mixed_text_converts_only_its_simplified_characters():
    assert convert_text("白髮三千丈 后来出发 萬里长城 為了谁") == "白髮三千丈 後來出發 萬里長城 為了誰"


@given(
    st.text(
        st.sampled_from([char for char in get_charset("big5-common") if not is_simplified_only(char)] + [*READINGS])
    )
)
def test_traditional_only_characters_are_never_changed(text):
    text = f"龍{text}这"
    converted = convert_text(text)
    assert all(old == new for old, new in zip(text, converted, strict=True) if old not in get_charset("gb2312"))


def test_a_phrase_that_is_a_name_keeps_its_surname():
    assert convert_text("于婷婷 范丽 余杰 涂志 朴慧 岳飞 钟南山") == "于婷婷 范麗 余傑 涂志 朴慧 岳飛 鍾南山"


@pytest.mark.parametrize(
    ("typed", "expected"),
    parse_pairs("""
    余氏之印>余氏之印 范伟>范偉 余韵>余韻 甲辰春月余华>甲辰春月余華 于婷婷书于北京>于婷婷書於北京 赠涂志兄>贈涂志兄
    录范仲淹岳阳楼记>錄范仲淹岳陽樓記 年年有余>年年有餘 北京师范大学>北京師範大學 余音绕梁>餘音繞梁 后乐>後樂
    学生于洋敬书>學生于洋敬書 录余光中乡愁>錄余光中鄉愁 老于>老于 录于北京>錄於北京
    """),
)
def test_seals_and_inscriptions_keep_surnames_and_convert_words(typed, expected):
    assert convert_text(typed, has_names=True) == expected


def test_kept_characters_stay_in_every_script():
    index = CharIndex.of("风范余韵", traditional=True, keep="范余")
    assert [character.traditional for character in index.characters] == list(index.text) == list("風范余韻")


def test_taiwan_spellings_are_on_offer():
    assert (convert_text("为众家里"), convert_text("为众家里", taiwan=True)) == ("爲衆家裏", "為眾家裡")


def test_only_doubtful_readings_are_reported():
    assert not CharIndex.of("皇后白发三千丈，后来出发", traditional=True).warnings
    assert CharIndex.of("干", traditional=True).warnings == ("In 干, 干 was read as 乾, but it may mean 幹.",)
    assert not CharIndex.of("干").warnings


def test_the_table_is_under_one_megabyte():
    assert (TABLE_DIRECTORY / f"{CONVERSION_TABLE}.safetensors").stat().st_size < 1_000_000

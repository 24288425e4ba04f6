import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from prompt_cases import PARSER, STYLES, check_case, read_cases

from calli_model.errors import CalliError
from calli_model.prompt.function_words import DEGREE_WORDS, FUNCTION_WORDS
from calli_model.prompt.parser import MAX_PROMPT_LENGTH, PromptParser, check_style_name
from calli_model.prompt.vocabulary import (
    AMBIGUOUS_ALIASES,
    ATTRIBUTES,
    INK_ATTRIBUTES,
    SCRIPTS,
    STYLE_ALIASES,
    WORK_TITLES,
)
from calli_model.rendering.ink_settings import AUTO

ALIASES = [
    (name, alias)
    for table in (SCRIPTS, ATTRIBUTES, INK_ATTRIBUTES, STYLE_ALIASES)
    for name, aliases in table.items()
    for alias in (name, *aliases)
]
WORDS = " ".join([*FUNCTION_WORDS.values(), *(words for _, _, words in DEGREE_WORDS)]).split()


def get_error_message(prompt, parser=PARSER):
    with pytest.raises(CalliError) as error:
        parser.parse(prompt)
    return str(error.value)


@pytest.mark.parametrize(("prompt", "expected"), read_cases())
def test_wording_gives_expected_condition(prompt, expected):
    check_case(prompt, expected)


def test_every_alias_means_its_own_name():
    for name, alias in ALIASES:
        if name in STYLE_ALIASES and name not in STYLES:
            assert name in get_error_message(alias), alias
        else:
            assert PARSER.parse(alias) == PARSER.parse(name), alias
            assert not PARSER.parse(alias).warnings, alias


def test_alias_annotations_refer_to_aliases():
    assert {alias.lower() for _, alias in ALIASES} >= AMBIGUOUS_ALIASES
    assert {alias for _, alias in ALIASES} >= WORK_TITLES


def test_no_word_has_two_kinds():
    assert sorted(word for word in set(WORDS) if WORDS.count(word) > 1) == []


def test_script_style_and_attribute_combine_in_any_order_and_spelling():
    for script in ("隶书", "隸書", "Clerical Script", "li shu"):
        for style in ("米芾", "mi fu", "MIFU", "米南宮"):
            for words in ((script, style, "bold"), (style, "粗", script), ("加粗", script, style)):
                for separator in (" ", ", ", "，", "\n", "; "):
                    parsed = PARSER.parse(separator.join(words))
                    assert (parsed.condition.canonical_prompt, parsed.warnings) == ("隶书 米芾 粗", ()), words


def test_words_without_effect_are_listed():
    (warning,) = PARSER.parse("楷书 银行 颜色 masterpiece, best quality, 苏轼的词").warnings
    assert warning.endswith(": 银行, 颜色, masterpiece, best quality, 苏轼.")


@pytest.mark.parametrize("name", INK_ATTRIBUTES)
def test_ink_words_leave_the_canonical_prompt_unchanged(name):
    condition = PARSER.parse(f"行书 米芾 {name}").condition
    assert condition.canonical_prompt == "行书 米芾"
    assert condition.ink != AUTO


@pytest.mark.parametrize("script", SCRIPTS)
def test_suggestions_come_from_the_requested_script(script):
    for name in ("张三丰", "Liu Bingsen", "启功", "颜真青"):
        message = get_error_message(f"{script} {name}")
        suggestions = [style for style in STYLES if style in message]
        assert suggestions
        assert all(script in STYLES[style] for style in suggestions), message


def test_unlisted_name_is_accepted_but_not_suggested():
    parser = PromptParser({"王铎": ["草书"], "米芾": ["行书"]}, {"怀素": ["草书"], "孙过庭": ["草书"]})
    assert parser.parse("Huaisu").condition.canonical_prompt == "草书 怀素"
    assert parser.parse("怀素和书谱").condition.style_weights == {"怀素": 0.5, "孙过庭": 0.5}
    assert "怀素" not in get_error_message("草书 张旭", parser)


@pytest.mark.parametrize("name", ["张三丰", "我的字", "My Hand", "grandpa v1.2", "甲", "文徵明", "seal-2", "no. 5"])
def test_lora_name_is_a_style(name):
    parser = PromptParser(STYLES | {check_style_name(name): ["隶书"]})
    assert parser.parse(f"{name}, bold").condition.style_weights == {name: 1}
    assert parser.parse(f"{name} 70% 米芾 30%").condition.style_weights == pytest.approx({name: 0.7, "米芾": 0.3})


def test_lora_takes_over_every_alias_of_a_built_in_style():
    parser = PromptParser(STYLES | {"Mi Fu": ["隶书"]})
    assert parser.parse("米芾").condition.canonical_prompt == "隶书 Mi Fu"


def test_default_styles_apply_only_when_none_is_named():
    parser, defaults = PromptParser(STYLES | {"甲": ["隶书"], "乙": ["行书"]}), {"甲": 1, "乙": 1}
    expected = {"": "隶书 乙 甲", "草书 粗": "草书 乙 甲 粗", "米芾": "行书 米芾", "不要甲": "行书 乙"}
    assert {prompt: parser.parse(prompt, defaults).condition.canonical_prompt for prompt in expected} == expected


@pytest.mark.parametrize("name", ["", "123", "楷书", "Bold", "飞白", "a\0b", "字" * 13])
def test_unusable_style_name_is_refused(name):
    with pytest.raises(CalliError):
        check_style_name(name)


def test_prompt_length_is_limited():
    assert PARSER.parse("楷书".ljust(MAX_PROMPT_LENGTH)).condition.script == "楷书"
    assert "500" in get_error_message("楷书".ljust(MAX_PROMPT_LENGTH + 1))


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.lists(
        st.text(max_size=3)
        | st.sampled_from(WORDS)
        | st.sampled_from([alias for _, alias in ALIASES])
        | st.sampled_from(["米芾", "王铎", "不", "0", "0%", "30%", "1:2", "1/0", "各", "一半", " ", "，", "“", "”"]),
        max_size=10,
    )
)
def test_any_prompt_is_parsed_or_refused(parts):
    try:
        condition = PARSER.parse("".join(parts)).condition
    except CalliError as error:
        assert "\n" not in str(error)
    else:
        assert condition.script in SCRIPTS
        assert set(condition.style_weights) <= set(STYLES)
        assert sum(condition.style_weights.values()) == pytest.approx(1 if condition.style_weights else 0)

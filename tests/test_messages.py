import ast
import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from string import Formatter

import pytest

from calli_model import messages
from calli_model.errors import CalliError
from calli_model.messages import get_system_language, load_catalog, set_language, translate, use_language
from calli_model.prompt.parser import PromptParser

ROOT = Path(__file__).parents[1]
PACKAGES = ("calli_model", "training", "nodes")
LOCALE_VARIABLES = ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")
# Parameters, with their positions, that take an English literal and translate it only when it is shown.
DEFERRED_PARAMETERS = {"Setting": {"name": 0, "help": 4}, "parse_choice": {"description": 2}}
CHINESE_PATTERN = re.compile("[\u3000-\u9fff\uff00-\uffef]")


def get_callee_name(node):
    return getattr(node.func, "id", None) or getattr(node.func, "attr", None) if isinstance(node, ast.Call) else None


@cache
def parse_sources():
    paths = sorted(path for package in PACKAGES for path in (ROOT / package).rglob("*.py"))
    return {path.relative_to(ROOT): ast.parse(path.read_text("utf-8")) for path in paths}


def find_calls(*names):
    for path, tree in parse_sources().items():
        for node in ast.walk(tree):
            if get_callee_name(node) in names:
                yield f"{path}:{node.lineno}", node


def get_templates():
    """Return the location of each literal that reaches `translate`, directly or through a deferred parameter."""
    templates = {call.args[0].value: location for location, call in find_calls("translate") if is_literal_call(call)}
    for callee_name, parameters in DEFERRED_PARAMETERS.items():
        for location, call in find_calls(callee_name):
            arguments = dict(enumerate(call.args)) | {keyword.arg: keyword.value for keyword in call.keywords}
            for name, index in parameters.items():
                if isinstance(argument := arguments.get(index, arguments.get(name)), ast.Constant):
                    templates[argument.value] = location
    return templates


def is_literal_call(call):
    return len(call.args) == 1 and isinstance(call.args[0], ast.Constant) and isinstance(call.args[0].value, str)


def get_placeholders(template):
    """Return each field's name and format specification. A translation may quote a value in its own way."""
    return {(name, specification) for _, name, specification, _ in Formatter().parse(template) if name is not None}


def find_untranslated_text(node):
    """Yield the English literals that an expression can put into its value without `translate`."""
    if isinstance(node, ast.Constant):
        if isinstance(node.value, str) and re.search("[A-Za-z]{2}", node.value):
            yield node.value
    elif get_callee_name(node) != "translate" and not isinstance(node, ast.Subscript | ast.Compare):
        for child in ast.iter_child_nodes(node):
            yield from find_untranslated_text(child)


def test_translate_gets_a_literal_and_exactly_its_values():
    deferred_names = {name for parameters in DEFERRED_PARAMETERS.values() for name in parameters}
    for location, call in find_calls("translate"):
        is_string_method = isinstance(call.func, ast.Attribute)
        if not is_string_method and ast.unparse(call.args[0]).split(".")[-1] not in deferred_names:
            assert is_literal_call(call), location
            names = {name for name, _ in get_placeholders(call.args[0].value)}
            assert names == {keyword.arg for keyword in call.keywords}, location


def test_catalog_has_exactly_the_templates_of_the_source():
    templates, catalog = get_templates(), load_catalog("zh")
    assert {template: location for template, location in templates.items() if template not in catalog} == {}
    assert [template for template in catalog if template not in templates] == []


def test_translations_are_chinese_and_keep_their_placeholders():
    for template, translation in load_catalog("zh").items():
        assert get_placeholders(translation) == get_placeholders(template), template
        assert CHINESE_PATTERN.search(translation), template
        assert "\n" in template or "\n" not in translation, template


def test_no_error_is_raised_with_an_untranslated_literal():
    calls = find_calls("CalliError", "add_error_context")
    assert {
        location: text for location, call in calls for arg in call.args for text in find_untranslated_text(arg)
    } == {}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ('"Bad size."', ["Bad size."]),
        ('f"Bad {size}"', ["Bad "]),
        ('translate("Bad.") + " Retry."', [" Retry."]),
        ('translate("Bad.") if size else "Worse."', ["Worse."]),
        ('f"{name}: {error}"', []),
    ],
)
def test_untranslated_text_is_detected(source, expected):
    assert list(find_untranslated_text(ast.parse(source, mode="eval").body)) == expected


@pytest.mark.parametrize(
    ("code", "expected"), [("zh", "请只选一个"), ("zh-TW", "请只选一个"), ("en", "Choose one"), ("ja", "Choose one")]
)
def test_error_follows_the_language(code, expected):
    with use_language(code), pytest.raises(CalliError, match=expected):
        PromptParser({}).parse("楷书 草书")


def test_override_is_local_to_its_thread_and_block(monkeypatch):
    monkeypatch.setattr(messages, "_default_language", "en")
    with use_language("zh"), ThreadPoolExecutor(1) as executor:
        assert translate("checkpoint") == "模型"
        assert executor.submit(translate, "checkpoint").result() == "checkpoint"
    assert translate("checkpoint") == "checkpoint"
    set_language("zh_CN.UTF-8")
    assert translate("checkpoint") == "模型"


@pytest.mark.parametrize(
    ("environment", "expected"),
    [
        ({"LANG": "zh_CN.UTF-8"}, "zh"),
        ({"LANG": "zh_CN.UTF-8", "LC_ALL": "en_US.UTF-8"}, "en"),
        ({"LANG": "en_US.UTF-8", "LANGUAGE": "zh_TW:en"}, "zh"),
        ({"LANG": "zh_CN.GBK", "LANGUAGE": ""}, "zh"),
    ],
)
def test_system_language_follows_the_locale(monkeypatch, environment, expected):
    for variable in LOCALE_VARIABLES:
        monkeypatch.delenv(variable, raising=False)
    for variable, value in environment.items():
        monkeypatch.setenv(variable, value)
    assert get_system_language() == expected

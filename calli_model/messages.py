"""Localization of user-facing messages.

A catalog is `locales/<language>.toml`, which maps each English template to its translation.
"""

import locale
import os
import re
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

CATALOG_DIRECTORY = Path(__file__).with_name("locales")
SOURCE_LANGUAGE = "en"

_default_language = SOURCE_LANGUAGE
_context_language: ContextVar[str | None] = ContextVar("language", default=None)


def _normalize_language(code: str) -> str:
    """Return the primary subtag of a language tag or locale name: "zh" for "zh-TW" or "zh_CN.UTF-8"."""
    return re.split(r"[^a-z]", code.lower())[0] or SOURCE_LANGUAGE


def get_system_language() -> str:
    """Return the language of the user's locale, from gettext's environment variables or Windows' display language."""
    for variable in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"):
        if code := os.environ.get(variable):
            return _normalize_language(code)
    if sys.platform == "win32":
        import ctypes

        return _normalize_language(locale.windows_locale.get(ctypes.windll.kernel32.GetUserDefaultUILanguage(), ""))
    return SOURCE_LANGUAGE


def get_language() -> str:
    """Return the primary subtag of the language of messages, such as "en" or "zh"."""
    return _context_language.get() or _default_language


def set_language(code: str) -> None:
    """Set the process's language of messages, which starts as English. A language with no catalog gives English."""
    global _default_language
    _default_language = _normalize_language(code)


@contextmanager
def use_language(code: str) -> Iterator[None]:
    """Override the language of messages within a block, for the current thread or task only."""
    token = _context_language.set(_normalize_language(code))
    try:
        yield
    finally:
        _context_language.reset(token)


@cache
def load_catalog(language: str) -> dict[str, str]:
    """Return the translations of `language` by English template, or an empty mapping if it has no catalog."""
    path = CATALOG_DIRECTORY / f"{language}.toml"
    return tomllib.loads(path.read_text("utf-8")) if path.is_file() else {}


def translate(template: str, /, **values: object) -> str:
    """Translate the English `template`, a string literal in `str.format` syntax, and format it with `values`."""
    return load_catalog(get_language()).get(template, template).format(**values)

"""Unicode normalization, character classes, and tokenization into written characters and separators."""

import re
import unicodedata

from .ids_composition import OPERATORS, find_sequence_end

# Zero-width marks, direction marks, soft hyphens and variation selectors.
_INVISIBLE = re.compile(
    "[\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2064\u2066-\u2069\ufeff\ufe00-\ufe0f\U000e0100-\U000e01ef]"
)
# Full-width letters and digits, half-width katakana, and the radicals that PDF files give for 一, 人 or 月.
# NFKC of the whole text would turn 2² into 22.
_COMPATIBILITY = re.compile("[\uff10-\uff19\uff21-\uff3a\uff41-\uff5a\uff66-\uff9f\u2e80-\u2fd5]")
_PUNCTUATION = set(
    "，。！？；：、．｡､…⋯—―·・•‧“”‘’„«»《》〈〉（）【】〔〕〖〗［］「」『』｢｣＂＇﹐﹑﹒﹔﹕﹖﹗,.!?;:\"'()[]"
)
# Punctuation that belongs to a number or a word: 3.14, .5, 1,000, 12:30, 1—9, don't.
_WITHIN_WORD = re.compile(r"(?<=[0-9])[,:：·—–](?=[0-9])|(?<!\.)[.．](?=[0-9])|(?<=[A-Za-z0-9])[.'’](?=[A-Za-z0-9])")
_ASCII_PUNCTUATION = {"．": ".", "：": ":", "’": "'", "—": "-", "–": "-"}


def remove_invisible(text: str) -> str:
    return _INVISIBLE.sub("", text)


def normalize_text(text: str) -> str:
    """Give each character one encoding. NFC maps compatibility ideographs to unified ones."""
    text = _COMPATIBILITY.sub(lambda match: unicodedata.normalize("NFKC", match[0]), remove_invisible(text))
    return unicodedata.normalize("NFC", text)


def normalize_char(char: str) -> str:
    """`normalize_text` for one code point, with full-width signs such as ％ mapped to ASCII."""
    normalized = unicodedata.normalize("NFKC", char) if "！" <= char <= "～" else normalize_text(char)
    return normalized if len(normalized) == 1 else char


def normalize_standalone_char(char: str) -> str:
    """`normalize_char`, but CJK punctuation such as ， keeps its own glyph."""
    return char if char in "，；：？！（）" else normalize_char(char)


def is_ideograph(char: str) -> bool:
    """True of a Chinese character and of an Ideographic Description Sequence."""
    return char[0] in OPERATORS or unicodedata.name(char, "").startswith("CJK UNIFIED")


def is_kana(char: str) -> bool:
    """True of hiragana and katakana, with their iteration marks and the prolonged sound mark ー."""
    return "\u3041" <= char[0] <= "\u30ff" and char.isalpha()


def is_small_kana(char: str) -> bool:
    return is_kana(char) and "SMALL" in unicodedata.name(char)


def is_cjk(char: str) -> bool:
    """True of a character that takes one square cell and stays upright in a column."""
    return is_ideograph(char) or is_kana(char) or char in "々〇〆" or "\u3105" <= char <= "\u312f"


def is_full_width(char: str) -> bool:
    return unicodedata.east_asian_width(char[0]) in ("W", "F")


def tokenize_text(text: str) -> list[tuple[str, str]]:
    """Each character to write, with the separator that follows it: "", " " or a line break."""
    tokens: list[tuple[str, str]] = []
    text = "\n".join(normalize_text(text).splitlines())
    text = _WITHIN_WORD.sub(lambda match: _ASCII_PUNCTUATION.get(match[0], match[0]), text)
    word_punctuation_indices = {match.start() for match in _WITHIN_WORD.finditer(text)}
    sequence_end = 0
    for index, char in enumerate(text):
        if index < sequence_end:
            continue
        if char in OPERATORS:
            sequence_end = find_sequence_end(text, index)
            tokens.append((text[index:sequence_end], ""))
        elif index in word_punctuation_indices or not (char.isspace() or char in _PUNCTUATION):
            tokens.append((normalize_char(char), ""))
        elif tokens and tokens[-1][1] != "\n":
            tokens[-1] = (tokens[-1][0], "\n" if char == "\n" else " ")
    return tokens

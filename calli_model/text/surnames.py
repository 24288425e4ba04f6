"""Recognize the surnames that conversion to traditional characters could change."""

import re

from .context_model import ReadingScores
from .readings import READINGS

# Simplified -> traditional. Model-labelled.
COMMON_SURNAMES = dict(
    zip("范余于涂朴岳钟姜郁谷沈游曲卜胡周党苏叶万", "范余于涂朴岳鍾姜郁谷沈游曲卜胡周党蘇葉萬", strict=True)
)
# These are far more often words, so they count as surnames only before a title.
_RARE_SURNAMES = dict(zip("后干种咸台向蒙栗云丰", "后干种咸台向蒙栗雲豐", strict=True))

_HONORIFICS = "氏|[之私]印|先生|女士|小姐|老师|同志|同学|教授|[仁贤道][兄弟]"
_SIGNATURE_WORDS = "[印兄君]|[敬拜谨]?[书题写撰刻录赠]|[珍鉴]?藏|[雅惠指][正存属]"
# What follows a surname: up to two characters of a given name, and then a title, a verb or the end of the phrase.
_HONORIFIC_NAME = re.compile(rf"\S{{0,2}}(?:{_HONORIFICS})")
_TITLED_NAME = re.compile(rf"\S{{0,2}}(?:{_HONORIFICS}|{_SIGNATURE_WORDS})")
_BARE_NAME = re.compile(r"\S{1,2}(?!\S)")
# What precedes a name: the writer's role, or a verb of dedication.
_NAME_PREFIX = re.compile(r"(?:学生|弟子|门生|门人|晚生|晚辈|后学|友人|作者|愚[兄弟]|(?<!\S)[书敬恭谨]?[赠祝贺])$")
_NICKNAME = re.compile(r"(?<!\S)[老小]\S(?!\S)")
_HOUSEHOLD_SUFFIXES = ("府", "家", "姓")
_DATE_ENDINGS = "年月日春夏秋冬"  # in an inscription, the writer's name follows the date


def find_surname(text: str, scores: ReadingScores, has_names: bool) -> str | None:
    """The traditional surname, if the scored character of simplified `text` stands where a surname does."""
    index, char = scores.index, text[scores.index]
    if not (surname := COMMON_SURNAMES.get(char) or _RARE_SURNAMES.get(char)):
        return None
    previous = text[index - 1] if index else " "
    is_titled, is_bare = bool(_TITLED_NAME.match(text, index + 1)), _BARE_NAME.match(text, index + 1)
    words_by_reading = dict(zip(READINGS[char], scores.words, strict=True))
    known_names = words_by_reading.pop(surname)
    words = [word for words in words_by_reading.values() for word in words]
    starts_word = scores.is_collocation or any(word[-1] != "_" for word in words)
    ends_word = any(word[0] != "_" for word in words)
    is_introduced = _NAME_PREFIX.search(text, max(index - 3, 0), index) and all(word[-1] == "_" for word in words)
    is_household = previous.isspace() and text.startswith(_HOUSEHOLD_SUFFIXES, index + 1)
    is_nickname = index and _NICKNAME.match(text, index - 1)
    is_known_name = any(word[0] == "_" and len(word) > 2 for word in known_names)  # 录余光中诗
    if char in _RARE_SURNAMES:
        is_surname = has_names and previous.isspace() and is_titled
    elif is_introduced or is_household or (has_names and (is_nickname or is_known_name)):
        is_surname = True
    elif not has_names:  # only a phrase that is a name and no word: 余杰, but not 余生
        is_name = is_bare and (not starts_word or (len(is_bare[0]) == 2 and f"_{is_bare[0]}" in known_names))
        is_surname = previous.isspace() and bool(is_name or _HONORIFIC_NAME.match(text, index + 1))
    elif previous.isspace():  # 余韵 may be a name, but 余音绕梁 is none
        is_surname = is_titled or bool(is_bare) or not starts_word
    elif previous in _DATE_ENDINGS and (is_titled or is_bare):
        is_surname = True
    else:  # 于 is also the preposition of 书于北京
        is_surname = not ends_word and (is_titled or (char != "于" and not starts_word))
    return surname if is_surname else None

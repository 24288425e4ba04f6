"""Detection of misspelled names and of personal names outside the vocabulary."""

import difflib
import re
from collections.abc import Mapping, Sequence

from .aliases import fold_text, get_name_key
from .tokens import STYLE_KINDS, Kind, Token, merge_tokens

# Common surnames, less those that mostly start everyday words (古, 龙, 安).
_SURNAME_PATTERN = re.compile(
    "欧阳|司马|司徒|上官|诸葛|东方|令狐|皇甫|慕容|公孙|夏侯|尉迟|长孙|宇文|南宫|西门|端木|["
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林高罗郑梁谢宋唐许韩邓冯曹彭曾肖萧田董潘袁蔡蒋余于杜叶程魏苏吕丁任卢姚沈"
    "钟锺姜崔谭陆范汪廖石金韦贾夏付傅方邹熊白孟秦邱侯江尹薛闫阎段雷黎史陶贺毛郝顾龚邵覃武钱戴严莫孔汤康易乔赖庞"
    "樊殷施洪翟颜倪牛温芦季俞鲁葛伍申尤毕聂焦邢岳齐梅庄辛管祝涂谷祁舒耿牟卜詹苗凌费纪靳盛童欧甄项裴阮柯翁霍柳鲍"
    "喻屈蒲滕尧饶褚虞米伊岑宓郁戚卓蔺屠乐冉宗仲栾甘邬臧荀庾桓嵇郗卞娄窦穆缪瞿邰溥恽笪查蒯冼文]"
)
# These count only in a phrase of three unknown characters: 华人德, but not 华丽.
_AMBIGUOUS_SURNAMES = "华龙关房容游曲党路尚柴鄢晏闵揭班"
_PINYIN_SURNAME_PATTERN = re.compile(
    "(?:ouyang|sima|zhuge|shangguan|wang|zhang|liu|chen|yang|huang|zhao|zhou|zheng|zhu|sun|guo|lin|gao|luo|liang|xie"
    "|deng|feng|cao|peng|zeng|xiao|tian|dong|yuan|cai|jiang|cheng|wei|ding|ren|yao|shen|zhong|cui|liao|jia|zou|xiong"
    "|meng|qiu|xue|yan|duan|lei|tao|mao|hao|gong|shao|qian|dai|kong|kang|qiao|wen|xia|song|tang|han|pan|fan|tan|fang"
    "|bai|qin|jin|yin|hou|shi|chu|sha|pang|hong|xing|li|wu|xu|ma|hu|he|yu|du|ye|su|lu|lv|gu|qi|fu|mi|ni|mo|yi|ou)"
)
_SYLLABLE = (
    "(?:(?:[zcs]h|[bpmfdtnlgkhrzcsyw])(?:ang|eng|ong|ai|ei|ao|ou|an|en|a|o|e|i|u)|(?:[zcs]h|[dtnlgkhrzcs])"
    "(?:uang|uai|uan|ua|uo|ui|un)|[bpmdtnljqxy](?:iang|iong|ian|iao|ing|ia|ie|iu|in|i)|[jqxy](?:uan|ue|un|u)|an|ai|er)"
)
_GIVEN_NAME_PATTERN = re.compile(f"{_SYLLABLE}{{1,2}}")
_ADJECTIVE_PATTERN = re.compile("[a-z]{3,}(?:ist|ic|al|ish|ese|ous|ful|ive|ant|ent|ern|ed|ing|age|less|ble|py)")
_WORK_SUFFIXES = "碑帖铭颂体"
# Single characters that end a Chinese name instead of continuing it.
_NAME_DELIMITERS = "的和与及跟或写用字体书风色纸底墨诗词"
_MIN_SIMILARITY, _MIN_MISSPELLING_LENGTH = 0.82, 5


def _get_kind(tokens: Sequence[Token], index: int) -> Kind:
    return tokens[index].kind if 0 <= index < len(tokens) else Kind.STOP


def _is_followed_by_style_cue(tokens: Sequence[Token], stop: int) -> bool:
    """Whether `tokens[stop:]` starts like "'s hand" or 的楷书."""
    return _get_kind(tokens, stop) is Kind.POSSESSIVE and _get_kind(tokens, stop + 1) in (Kind.STYLE_NOUN, Kind.SCRIPT)


def _has_one_typo(text: str, name: str) -> bool:
    """Whether `text` is `name` with one wrong character, or with its characters in another order."""
    return len(text) == len(name) and (
        sorted(text) == sorted(name) or sum(a != b for a, b in zip(text, name, strict=True)) == 1
    )


class NameDetector:
    """Merges runs of tokens that form a name into one token, for the grammar to assign a role."""

    def __init__(self, terms: Mapping[str, Token]) -> None:
        """`terms` holds a prototype token for each alias key."""
        self._names = {key: term for key, term in terms.items() if term.kind in {*STYLE_KINDS, Kind.SCRIPT}}

    def merge_names(self, tokens: list[Token], prompt: str) -> list[Token]:
        """Return `tokens` with each unknown name as one token whose value is the nearest known name, if any."""
        result, start = [], 0
        while start < len(tokens):
            for stop in range(min(start + 5, len(tokens)), start, -1):
                classify = self._classify_latin if tokens[start].is_latin else self._classify_chinese
                if kind := classify(tokens, start, stop):
                    nearest = self._find_nearest("".join(token.text for token in tokens[start:stop]))
                    result.append(merge_tokens(tokens[start:stop], kind, prompt, nearest.value if nearest else ""))
                    break
            else:
                result.append(tokens[start])
            start = stop
        return result

    def _find_nearest(self, text: str) -> Token | None:
        key = get_name_key(text)
        if not key.isascii():  # A name of two characters must keep its first, or too little of it is left.
            matches = [
                name
                for name, term in self._names.items()
                if _has_one_typo(key, name) and (len(key) > 2 or (key[0] == name[0] and term.kind is Kind.CALLIGRAPHER))
            ]
        elif len(key) >= _MIN_MISSPELLING_LENGTH:
            matches = difflib.get_close_matches(key, self._names, 1, _MIN_SIMILARITY)
        else:
            matches = []
        return self._names[matches[0]] if matches else None

    def _classify_chinese(self, tokens: list[Token], start: int, stop: int) -> Kind | None:
        span = tokens[start:stop]
        text = fold_text("".join(token.text for token in span))
        kinds = {token.kind for token in span}
        if len(span) < 2 or len(text) != len(span) or not text.isalpha() or any(token.is_latin for token in span):
            return None
        starts_run, ends_run = (_get_kind(tokens, index) is not Kind.UNKNOWN for index in (start - 1, stop))
        if text[-1] in _WORK_SUFFIXES and starts_run and ends_run and Kind.UNKNOWN in kinds:
            is_title = span[0].kind is Kind.UNKNOWN or bool(_SURNAME_PATTERN.match(text))
            if is_title and not any(char in _NAME_DELIMITERS for char in text[:-1]):
                return Kind.UNKNOWN_WORK
        if any(char in _NAME_DELIMITERS for char in text) or Kind.UNKNOWN not in kinds:
            return None
        if len(text) > 2 and self._find_nearest(text):
            return Kind.UNKNOWN_NAME
        if not ends_run:
            return None
        is_phrase = {_get_kind(tokens, start - 1), _get_kind(tokens, stop)} <= {Kind.STOP, Kind.SPACE}
        if is_phrase and len(text) == 3 and kinds == {Kind.UNKNOWN} and text[0] in _AMBIGUOUS_SURNAMES:
            return Kind.UNKNOWN_NAME
        surname = _SURNAME_PATTERN.match(text)
        if surname and 1 <= len(text) - surname.end() <= 2:
            is_measure_word = text[0] == "张" and _get_kind(tokens, start - 1) is Kind.QUANTITY  # 两张红纸
            is_in_idiom = _get_kind(tokens, stop + 1) is Kind.UNKNOWN and (  # 马到成功
                Kind.FILLER in (span[-1].kind, _get_kind(tokens, stop)) and len(tokens[stop].text) == 1
            )
            if is_measure_word or is_in_idiom:
                return None
            if starts_run or (len(text) > 2 and _is_followed_by_style_cue(tokens, stop)):
                return Kind.UNKNOWN_NAME
        previous = start - 1 - (_get_kind(tokens, start - 1) is Kind.SPACE)
        if _get_kind(tokens, previous) is Kind.IMITATE and kinds == {Kind.UNKNOWN} and len(text) <= 4:
            return Kind.UNKNOWN_NAME
        return None

    def _classify_latin(self, tokens: list[Token], start: int, stop: int) -> Kind | None:
        span = tokens[start:stop]
        words = [fold_text(token.text) for token in span]
        if len(span) > 3 or not all(token.is_latin and word.isalpha() for token, word in zip(span, words, strict=True)):
            return None
        is_capitalized = all(token.text.istitle() for token in span)
        is_pinyin_name = bool(
            _PINYIN_SURNAME_PATTERN.fullmatch(words[0]) and _GIVEN_NAME_PATTERN.fullmatch("".join(words[1:]))
        )
        if is_pinyin_name and is_capitalized and _get_kind(tokens, stop) is Kind.POSSESSIVE:  # Yan Shu's
            return Kind.UNKNOWN_NAME
        # A capitalized surname may be a word of another class: Tang Yun, Song Wenzhi.
        if not all(
            token.kind is Kind.UNKNOWN
            or token.is_ambiguous
            or (token.kind is Kind.IGNORED and is_capitalized and len(span) > 1)
            for token in span
        ):
            return None
        kinds = {token.kind for token in span}
        if Kind.UNKNOWN not in kinds:  # Cao Cao
            return Kind.UNKNOWN_NAME if is_pinyin_name and kinds == {Kind.SCRIPT} else None
        if is_pinyin_name:
            return Kind.UNKNOWN_NAME
        if nearest := self._find_nearest("".join(words)):
            return Kind.MISSPELLED_SCRIPT if nearest.kind is Kind.SCRIPT else Kind.UNKNOWN_NAME
        previous_kind, next_kind = _get_kind(tokens, start - 1), _get_kind(tokens, stop)
        if previous_kind is Kind.UNKNOWN and tokens[start - 1].text.istitle():
            return None
        delimiters = (Kind.STOP, Kind.SPACE, Kind.SCRIPT, Kind.AND, Kind.QUANTITY)
        stands_alone = previous_kind in delimiters and next_kind in delimiters
        if (
            len(span) == 1
            and stands_alone
            and re.fullmatch(f"{_PINYIN_SURNAME_PATTERN.pattern}{_SYLLABLE}{{2}}", words[0])
        ):
            return Kind.UNKNOWN_NAME if is_capitalized or len(words[0]) > 8 else None
        if kinds != {Kind.UNKNOWN} or (next_kind is Kind.UNKNOWN and tokens[stop].text.istitle()):
            return None
        follows_cue = previous_kind is Kind.IMITATE or (start > 0 and tokens[start - 1].text.lower() in ("by", "like"))
        precedes_style = next_kind is Kind.STYLE_NOUN and tokens[stop].text.lower() == "style"
        if _is_followed_by_style_cue(tokens, stop) or (follows_cue and is_capitalized):
            return Kind.UNKNOWN_NAME
        if any(map(_ADJECTIVE_PATTERN.fullmatch, words)):
            return None
        if is_capitalized and (precedes_style or (stands_alone and len(span) == 2)):
            return Kind.UNKNOWN_NAME
        return None

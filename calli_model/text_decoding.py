"""Decoding of users' text files and archive member names."""

import re

from .errors import CalliError
from .messages import translate
from .text.charsets import get_charset

# What GBK rarely yields when read as UTF-8: a sequence of over two bytes, an accent or sign in ASCII text (café, 25°),
# or a Cyrillic, Greek, Hebrew or Arabic word.
_UTF8_EVIDENCE = re.compile(
    "[\u0800-\U0003ffff]"
    "|[A-Za-z][\xa0-\u017f\u01cd-\u01dc\u0300-\u030c]|[\xa0-\u017f\u01cd-\u01dc][A-Za-z]|[0-9][°²³½·]|[£¥§±©] ?[0-9]"
    "|[\u0410-\u044f]{3}|[\u0386-\u03ce]{3}|[\u05d0-\u05ea]{3}|[\u0621-\u064a]{3}"
)


def _is_utf8(data: bytes) -> bool:
    """Whether `data` is valid UTF-8, and not common characters in GBK that only look so: 山水 is ɽˮ in UTF-8."""
    as_utf8, as_gbk = data.decode("utf-8", "replace"), data.decode("gbk", "replace")
    if as_utf8.encode() != data:
        return False
    if data.isascii() or _UTF8_EVIDENCE.search(as_utf8):
        return True
    return not {char for char in as_gbk if not char.isascii()} <= {*get_charset("gb2312"), *get_charset("big5-common")}


def _list_encodings(data: bytes) -> list[str]:
    """The encodings that `data` may have. The library's statistics cannot tell UTF-8 from GBK in a short text."""
    if b"\0" in data:
        return ["utf_16"]
    return ["utf_8"] if _is_utf8(data) else ["utf_16", "gb18030"]  # GB 18030 is a superset of GBK


def decode_text(data: bytes, name: str) -> str:
    """Decode `data` as UTF-8, UTF-16 or GBK, without a byte order mark. `name` identifies it in the error message."""
    from charset_normalizer import from_bytes

    encodings = _list_encodings(data)
    # Lists of names and rare characters are not prose, so the library's plausibility threshold must not reject them.
    match = from_bytes(data, cp_isolation=encodings, threshold=float("inf"), preemptive_behaviour=False).best()
    if match is None:
        raise CalliError(translate("{name} is not UTF-8, UTF-16 or GBK text. Save it again as UTF-8.", name=name))
    return str(match)

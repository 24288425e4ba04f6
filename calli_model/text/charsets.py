"""Named sets of characters, derived from the encodings that define them."""

from functools import cache

from ..errors import CalliError
from ..messages import translate

# The encoding, and the ranges of its two-byte codes that hold Chinese characters.
CHARSETS = {
    "common": ("gb2312", [(0xB0A1, 0xD7F9)]),
    "gb2312": ("gb2312", [(0xB0A1, 0xF7FE)]),
    "big5-common": ("big5", [(0xA440, 0xC67E)]),
    "big5": ("big5", [(0xA440, 0xC67E), (0xC940, 0xF9D5)]),
}
BRACKETS = "「」『』〈〉〔〕"
# A font of a named set has these too.
SIGNS = "".join(map(chr, range(0x21, 0x7F))) + "，。、；：？！“”‘’（）《》…—·" + BRACKETS


@cache
def get_charset(name: str) -> str:
    """`common` is the 3,755 characters of GB2312's first level."""
    if name.lower() not in CHARSETS:
        raise CalliError(
            translate(
                "There is no character set {name!r}. Use one of {choices}.", name=name, choices=", ".join(CHARSETS)
            )
        )
    encoding, ranges = CHARSETS[name.lower()]
    decoded = (
        code.to_bytes(2, "big").decode(encoding, "ignore") for first, last in ranges for code in range(first, last + 1)
    )
    return "".join(char for char in decoded if "\u4e00" <= char <= "\u9fff")

"""Parse color names in English and Chinese. This module imports no numerical library."""

import re
import unicodedata

from PIL import ImageColor

from ..errors import CalliError
from ..messages import translate

type Color = tuple[int, int, int]  # sRGB, from 0 to 255

# Chinese names, in both character sets where they differ, mean pigments rather than the saturated CSS primaries.
_NAMES_BY_CSS_COLOR = {
    "gold": "金 金黄 金黃 黄金 黃金 泥金 金粉 烫金 燙金 golden",
    "silver": "银 銀 银白 銀白 泥银 泥銀 银粉 銀粉",
    "black": "黑 纯黑 純黑",
    "white": "白 纯白 純白",
    "#161413": "墨 墨黑 玄",
    "#808080": "灰",
    "#404040": "深灰",
    "#d3d3d3": "浅灰 淺灰",
    "#c8161d": "红 紅 大红 大紅 正红 正紅 中国红 中國紅 赤",
    "#d23b26": "朱 朱砂 硃砂 朱红 朱紅 丹 cinnabar vermilion",
    "#8b1a1a": "深红 深紅 暗红 暗紅 枣红 棗紅 酒红 酒紅",
    "#9d2933": "胭脂",
    "#f4b6c2": "粉 粉红 粉紅",
    "#ee7f2d": "橙 橘 橘黄 橘黃 橙黄 橙黃",
    "#f2c230": "黄 黃 藤黄 藤黃 明黄 明黃",
    "#f7edc0": "浅黄 淺黃 淡黄 淡黃",
    "#f0e4c8": "米 米黄 米黃",
    "#f8f4e9": "米白 象牙 象牙白",
    "#d9bf8f": "仿古",
    "#2e7d4a": "绿 綠",
    "#1d4a35": "墨绿 墨綠 深绿 深綠",
    "#bfe0c0": "浅绿 淺綠 淡绿 淡綠",
    "#4fa387": "石绿 石綠",
    "#2a8c8c": "青",
    "#1f66a0": "石青",
    "#1f4e9c": "蓝 藍 宝蓝 寶藍",
    "#a9cfe8": "浅蓝 淺藍 淡蓝 淡藍 天蓝 天藍",
    "#1b2a4a": "深蓝 深藍 藏青 藏蓝 藏藍 磁青 瓷青 靛 靛蓝 靛藍 花青",
    "#6b3a8c": "紫",
    "#7a4a2a": "棕 褐 咖啡 茶",
    "#9c5333": "赭 赭石",
}
_CSS_COLORS = {name: color for color, names in _NAMES_BY_CSS_COLOR.items() for name in names.split()}


def normalize_color_name(name: str) -> str:
    """Return the CSS spelling of a color name: "gold" for "金色" or "Gold", and "#aa1122" for "AA1122"."""
    name = "".join(unicodedata.normalize("NFKC", name).lower().split()).removesuffix("色")
    return f"#{name}" if re.fullmatch("[0-9a-f]{6}", name) else _CSS_COLORS.get(name, name)


def parse_color(name: str) -> Color:
    """Return the color of a CSS or Chinese name, ignoring any alpha. Raise CalliError if it is unknown."""
    try:
        red, green, blue = ImageColor.getrgb(normalize_color_name(name))[:3]
    except ValueError as error:
        raise CalliError(
            translate("{name!r} is not a color. Use a name such as gold or 红色, or a code such as #1a2b3c.", name=name)
        ) from error
    if not all(0 <= channel <= 255 for channel in (red, green, blue)):
        raise CalliError(translate("The color {name!r} is out of range. RGB values run from 0 to 255.", name=name))
    return red, green, blue

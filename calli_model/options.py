"""Option values, by their Chinese and English names. This module has no heavy imports."""

from collections.abc import Mapping

from .errors import CalliError
from .messages import translate

FORMATS = {
    "auto": "auto",
    "条幅": "scroll",
    "中堂": "hall",
    "横幅": "banner",
    "斗方": "square",
    "对联": "couplet",
    "扇面": "fan",
    "横排": "lines",
    "错落": "staggered",
}
PAPERS = {"宣纸": "rice", "绢本": "silk", "洒金": "red", "拓片": "rubbing", "白": "white", "透明": "transparent"}
SEAL_KINDS = {"白文": "white", "朱文": "red"}
ACTIONS = {"添加": "add", "擦除": "erase", "移动": "move"}
ARRANGEMENTS = {"左右": "beside", "上下": "stacked", "包围": "enclosed"}
DIRECTIONS = {"竖排": "columns", "横排": "rows"}
FONT_SUFFIXES = {".ttf", ".otf", ".ttc", ".otc", ".woff", ".woff2"}
THINNINGS = ("guo-hall", "zhang-suen")
MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "in": 25.4, "pt": 25.4 / 72, "毫米": 1.0, "厘米": 10.0}
MAX_SIDE = 8192  # px
_TO_SIMPLIFIED = str.maketrans("條橫對聯紙絹灑動圍豎錯烏絲欄後無", "条横对联纸绢洒动围竖错乌丝栏后无")


def parse_choice(name: str, choices: Mapping[str, str], description: str) -> str:
    """Return the English name of a choice given in Chinese, in English, or in both as the nodes list them.

    `choices` maps Chinese names to English ones. `description` names the option in the error message.
    """
    normalized_name = name.strip().lower().translate(_TO_SIMPLIFIED)
    for chinese, english in choices.items():
        if normalized_name in (chinese, english, f"{chinese} {english}"):
            return english
    raise CalliError(
        translate(
            "There is no {description} {name!r}. Use one of {labels}.",
            description=translate(description),
            name=name,
            labels=", ".join(list_choice_labels(choices)),
        )
    )


def list_choice_labels(choices: Mapping[str, str]) -> list[str]:
    return [english if chinese == english else f"{chinese} {english}" for chinese, english in choices.items()]

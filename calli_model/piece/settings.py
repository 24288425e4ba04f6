"""Layout options, and the table from which the command and the nodes build their inputs. No heavy imports."""

from collections.abc import Mapping
from dataclasses import dataclass

from ..errors import CalliError
from ..messages import get_language, translate
from ..options import parse_choice
from .option_parsing import parse_adjustments, parse_character_size, parse_margins

ALIGNMENTS = {"auto": "auto", "起首": "start", "居中": "center", "末尾": "end"}
RULES = {"无": "none", "界栏": "columns", "方格": "grid"}
RULE_COLORS = {"auto": "auto", "乌丝": "ink", "朱丝": "red"}
SEAL_POSITIONS = {"款后": "after", "款侧": "beside", "左下角": "lower-left", "右下角": "lower-right"}


@dataclass(frozen=True)
class LayoutSetting:
    """One field of `LayoutOptions`, as users see it."""

    name: str
    type: type
    label_zh: str
    help: str
    help_zh: str
    minimum: float = 0
    maximum: float = 1
    choices: Mapping[str, str] | None = None  # Chinese name to English name

    @property
    def default(self) -> str | bool | None:
        """None, the default of every number, means automatic."""
        return getattr(LayoutOptions, self.name)

    @property
    def label(self) -> str:
        """The setting's name in messages, in the selected language."""
        return self.label_zh if get_language() == "zh" else self.name.replace("_", " ")

    def validate(self, value: object) -> object:
        """Return `value`, or the English name of a choice."""
        if self.choices:
            return parse_choice(str(value), self.choices, self.label)
        if isinstance(value, int | float) and self.type in (int, float):
            if not self.minimum <= value <= self.maximum:
                raise CalliError(
                    translate(
                        "The {name} must be from {minimum:g} to {maximum:g}, not {value:g}.",
                        name=self.label,
                        minimum=self.minimum,
                        maximum=self.maximum,
                        value=value,
                    )
                )
            return self.type(value)
        return value.strip() if isinstance(value, str) else value


LAYOUT_SETTINGS = (
    LayoutSetting(
        "margin",
        str,
        "页边距",
        'One to four lengths in CSS order (top, right, bottom, left), such as "20mm" or "12% 8%". '
        "A percentage is of the shorter side.",
        "一至四个长度，顺序为上、右、下、左，如“20mm”或“12% 8%”。百分比以短边为准。",
    ),
    LayoutSetting(
        "character_size",
        str,
        "字径",
        'The size of a full character, such as "15mm". Text that overflows the page continues on further pages.',
        "单字的大小，如“15mm”。一页写不下时续到下一页。",
    ),
    LayoutSetting(
        "character_spacing",
        float,
        "字距",
        "The gap between characters, in characters.",
        "字间空白，以字径为单位。",
        0,
        4,
    ),
    LayoutSetting(
        "column_spacing",
        float,
        "行距",
        "The gap between columns, or between horizontal lines, in characters.",
        "行间空白，以字径为单位。",
        0,
        4,
    ),
    LayoutSetting(
        "characters_per_column", int, "每行字数", "Characters in each column or line.", "每行的字数。", 1, 5000
    ),
    LayoutSetting(
        "align",
        str,
        "对齐",
        "Where a short column or line lies along the longest one.",
        "短行与最长一行的对齐方式。",
        choices=ALIGNMENTS,
    ),
    LayoutSetting(
        "rules", str, "界格", "Ruled columns (乌丝栏), or a square grid.", "画界栏（乌丝栏）或方格。", choices=RULES
    ),
    LayoutSetting(
        "rule_color",
        str,
        "界格颜色",
        "auto draws ruled columns in the ink's color and a grid in red.",
        "auto 时界栏用墨色，方格用红色。",
        choices=RULE_COLORS,
    ),
    LayoutSetting(
        "adjust",
        str,
        "单字调整",
        'Scale, move or rotate characters, chosen by number or by character: "2 scale=1.3 x=0.1 y=-0.2; 春 rotate=8". '
        "x and y are in characters, right and down; rotate is in degrees, clockwise.",
        "按序号或字缩放、移动、旋转单字，如“2 scale=1.3 x=0.1 y=-0.2; 春 rotate=8”。"
        "x、y 以字径为单位，向右、向下为正；rotate 为顺时针角度。",
    ),
    LayoutSetting(
        "inscription_size",
        float,
        "落款大小",
        "The size of the inscription's characters, relative to the text's.",
        "落款字径与正文字径之比。",
        0.03,
        1,
    ),
    LayoutSetting(
        "inscription_position",
        float,
        "落款位置",
        "The inscription's position along the text: 0 is level with its start, and 1 with its end.",
        "落款的高低：0 与正文首齐，1 与正文尾齐。",
    ),
    LayoutSetting(
        "seal_size",
        float,
        "印章大小",
        "The side of a name seal, relative to the text's characters.",
        "名章边长与正文字径之比。",
        0.03,
        2,
    ),
    LayoutSetting(
        "seal_position",
        str,
        "印章位置",
        "Name seals go after the inscription, beside its end, or in a lower corner (压角章).",
        "名章钤在款后、款侧或下角（压角章）。",
        choices=SEAL_POSITIONS,
    ),
    LayoutSetting(
        "leading_seal_position",
        float,
        "引首章位置",
        "The leading seal's position along the text: 0 is level with its start, and 1 with its end.",
        "引首章的高低：0 与正文首齐，1 与正文尾齐。",
    ),
    LayoutSetting(
        "linking",
        float,
        "连绵",
        "How often a 行书 or 草书 character runs on into the next (连绵): 0 never, 1 wherever it can.",
        "行书、草书字间连绵的多少：0 不连，1 能连则连。",
    ),
    LayoutSetting(
        "rhythm",
        float,
        "节奏",
        "Random variation of size, lean, gap and axis in 行书 and 草书: 0 is even, and 1 is as in real scrolls.",
        "行书、草书的大小、欹侧、字距与行轴变化：0 均匀，1 同真迹。",
        0,
        2,
    ),
    LayoutSetting(
        "separate_strips", bool, "对联分条", "Give each strip of a couplet a page of its own.", "对联的每一条各占一页。"
    ),
)


@dataclass(frozen=True, kw_only=True)
class LayoutOptions:
    """How a piece is laid out. `LAYOUT_SETTINGS` describes each field. None and "" mean automatic."""

    page_size: tuple[float, float] | None = None  # (width, height) in mm; None sizes the sheet to the text
    allow_page_rotation: bool = False  # whether width and height may be swapped to suit the format
    margin: str = ""
    character_size: str = ""
    character_spacing: float | None = None
    column_spacing: float | None = None
    characters_per_column: int | None = None
    align: str = "auto"
    rules: str = "none"
    rule_color: str = "auto"
    adjust: str = ""
    inscription_size: float | None = None
    inscription_position: float | None = None
    seal_size: float | None = None
    seal_position: str = "after"
    leading_seal_position: float | None = None
    linking: float | None = None
    rhythm: float | None = None
    separate_strips: bool = False

    def __post_init__(self) -> None:
        for setting in LAYOUT_SETTINGS:
            object.__setattr__(self, setting.name, setting.validate(getattr(self, setting.name)))
        parse_adjustments(self.adjust)
        has_physical_size = parse_character_size(self.character_size) or self.page_size
        if self.page_size and not all(1 <= side < float("inf") for side in self.page_size):
            raise CalliError(translate("A page's sides must be 1 mm or more, not {size}.", size=self.page_size))
        if not has_physical_size and any(margin.millimeters for margin in parse_margins(self.margin) or ()):
            raise CalliError(
                translate(
                    "The margin {margin} needs a page size or a character size. Give one, or a margin such as 8%.",
                    margin=self.margin,
                )
            )
        if self.rule_color != "auto" and self.rules == "none":
            raise CalliError(
                translate(
                    "The rule color {color} has no effect with rules none. Choose the rules columns or grid.",
                    color=self.rule_color,
                )
            )

    def describe_changes(self, *names: str) -> str:
        """List the settings that are not at their defaults, for an error message. `names` limits the list."""
        return ", ".join(
            f"{setting.label} {f'{value:g}' if type(value) is float else ' '.join(str(value).split())}"
            for setting in LAYOUT_SETTINGS
            if (value := getattr(self, setting.name)) != setting.default and (not names or setting.name in names)
        )

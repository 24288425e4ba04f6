"""The table of styles and the notation that the prompt tests share."""

from pathlib import Path

import pytest

from calli_model.errors import CalliError
from calli_model.prompt.parser import PromptParser
from calli_model.prompt.vocabulary import ATTRIBUTES, INK_ATTRIBUTES

WORDINGS_PATH = Path(__file__).with_name("wordings.txt")
STYLES = {
    name: scripts.split()
    for scripts, names in {
        "楷书": "颜真卿 柳公权 虞世南 魏碑 张即之 片冈佑之 马善政 欧阳询 宋徽宗 褚遂良 颜勤礼碑",
        "楷书 草书": "赵之谦 智永",
        "楷书 行书 草书": "赵孟頫",
        "行书": "郑板桥 青柳疏石 钟齐志莽 龙藏体 苏轼 黄庭坚 蔡襄",
        "行书 草书": "王羲之 米芾 王铎 傅山 董其昌",
        "草书": "孙过庭 祝允明 怀素 王献之 王宠 索靖 张弼 流江毛草 青柳衡山",
        "隶书": "何绍基 金农 邓石如 伊秉绶 曹全碑 张迁碑",
        "篆书": "说文",
    }.items()
    for name in names.split()
}
PARSER = PromptParser(STYLES)
# The ink setting that each word controls, and its value when weakened, plain and strengthened.
INK_VALUES = {
    "飞白": ("dryness", (0.455, 0.65, 0.91)),
    "枯笔": ("dryness", (0.63, 0.9, 1.0)),
    "涨墨": ("bleed", (0.63, 0.9, 1.0)),
    "湿笔": ("bleed", (0.42, 0.6, 0.84)),
    "浓墨": ("ink_tone", (1.0, 1.0, 1.0)),
    "淡墨": ("ink_tone", (0.51, 0.3, 0.1)),
}


def read_cases(path=WORDINGS_PATH):
    lines = Path(path).read_text("utf-8").splitlines()
    return [tuple(line.rsplit("|", 1)) for line in lines if line and not line.startswith("#")]


def check_case(prompt, expected):
    """Assert that `prompt` gives `expected`, in the notation that the first lines of wordings.txt describe."""
    if expected.startswith("!"):
        with pytest.raises(CalliError) as error:
            PARSER.parse(prompt)
        assert expected[1:] in str(error.value)
        return
    script, *words = expected.split()
    weights, degrees, ink = {}, dict.fromkeys(ATTRIBUTES, 0), {}
    for word in words:
        name, level = word.rstrip("+-").removeprefix("无"), {"-": 0, "+": 2}.get(word[-1], 1)
        if name in ATTRIBUTES:
            degrees[name] = (0.7, 1, 1.4)[level]
        elif name in INK_ATTRIBUTES:
            setting, values = INK_VALUES[name]
            ink[setting] = 0 if word.startswith("无") else values[level]
        else:
            name, _, percentage = word.partition(":")
            weights[name] = float(percentage or 100) / 100
    condition = PARSER.parse(prompt).condition
    assert (condition.script, condition.style_weights) == (script, pytest.approx(weights, abs=0.005))
    shape = (condition.stroke_weight, condition.aspect, condition.erosion)
    assert shape == (degrees["粗"] - degrees["细"], degrees["扁"] - degrees["长"], degrees["碑刻"])
    actual_ink = {name: value for name, value in vars(condition.ink).items() if value is not None}
    if {"浓墨", "涨墨", "湿笔"} & {word.rstrip("+-") for word in words} and "dryness" not in ink:
        assert actual_ink.pop("dryness") <= 0.1
    assert actual_ink == ink

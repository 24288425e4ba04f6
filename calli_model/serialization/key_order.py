"""The order of a header's keys, which gives the rows of a model's style tables and which JSON tools may change."""

from collections.abc import Mapping
from typing import Any

type KeyOrder = list[tuple[str, "KeyOrder"]]

# The styles of the first bundled checkpoint, whose header has no `key_order`. Continued training appends to them.
_FIRST_BASE_MODEL_ID = "c2742b4f40dd"
_FIRST_STYLES = (
    "说文 王铎 傅山 米芾 何绍基 郑板桥 赵孟頫 王羲之 金农 虞世南 魏碑 张即之 赵之谦 智永 颜真卿 邓石如 柳公权 "
    "伊秉绶 孙过庭 祝允明 怀素 王献之 王宠 董其昌 索靖 张弼 曹全碑 片冈佑之 青柳疏石 马善政 流江毛草 青柳衡山 "
    "钟齐志莽 龙藏体"
)


def get_key_order(value: object) -> KeyOrder:
    """List the keys of nested mappings in order. JSON tools may reorder an object's keys, but never a list."""
    return [(key, get_key_order(child)) for key, child in value.items()] if isinstance(value, Mapping) else []


def restore_key_order(value: Any, key_order: KeyOrder) -> Any:
    """Return `value` with the keys of its nested dicts in `key_order`, followed by any others."""
    if not isinstance(value, dict):
        return value
    ordered = {key: restore_key_order(value[key], child_order) for key, child_order in key_order if key in value}
    return ordered | {key: child for key, child in value.items() if key not in ordered}


def infer_key_order(header: Mapping[str, Any]) -> KeyOrder | None:
    """Return the key order of a header that was saved without one, or None if its styles' order is lost."""
    if "config" not in header:
        return []
    styles, first_styles = list(header["config"]["hands"]), _FIRST_STYLES.split()
    if header["config"]["family"] == _FIRST_BASE_MODEL_ID and set(first_styles) <= set(styles):
        if len(styles) == len(first_styles):
            return [("config", [("hands", [(style, []) for style in first_styles])])]
        if styles[: len(first_styles)] != first_styles:
            return None
    return [] if list(header)[:2] == ["kind", "version"] else None

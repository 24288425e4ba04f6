"""Construction of a prompt from structured choices: the inverse of the parser."""

from collections.abc import Mapping

from ..errors import CalliError
from ..messages import translate
from .function_words import SLIGHTLY, VERY


def _format_attribute(name: str, degree: float) -> str:
    return {1.0: name, SLIGHTLY: f"稍微{name}", VERY: f"非常{name}"}.get(degree, f"({name}:{degree:.3f})")


def build_prompt(
    script: str = "",
    style: str = "",
    second_style: str = "",
    blend: float = 0.5,
    attributes: Mapping[str, float] | None = None,
) -> str:
    """Return a prompt such as "楷书 颜真卿 70% 柳公权 30% 粗".

    Args:
        script: A script, or empty for the main style's usual one.
        style: A style, or empty for none.
        second_style: A style to blend with `style`, or empty for none.
        blend: The weight of `second_style`, from 0 to 1, rounded to a whole percentage.
        attributes: Degrees from 0 (omitted) to 1.4, by key of `ATTRIBUTES` or `INK_ATTRIBUTES`. 1 is the plain word.
    """
    if not 0 <= blend <= 1:
        raise CalliError(translate("The blend must be from 0 to 1, not {value}.", value=blend))
    percentage = round(100 * blend)
    if not (style and second_style) or style == second_style:
        styles = [style or second_style]
    elif percentage in (0, 100):
        styles = [second_style if percentage else style]
    else:
        styles = [style, f"{100 - percentage}%", second_style, f"{percentage}%"]
    words = [_format_attribute(name, degree) for name, degree in (attributes or {}).items() if degree > 0]
    return " ".join(filter(None, [script, *styles, *words]))

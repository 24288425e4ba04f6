"""Conversion of a prompt's attribute words to attribute values and ink settings."""

from ..errors import CalliError
from ..messages import translate
from ..rendering.ink_settings import InkSettings
from .tokens import ATTRIBUTE_KINDS, Priority, Token

_OPPOSITES = (("粗", "细"), ("扁", "长"), ("浓墨", "淡墨"))
# The setting that each word controls, and its value at degree 1.
_INK_LEVELS = {"飞白": ("dryness", 0.65), "枯笔": ("dryness", 0.9), "涨墨": ("bleed", 0.9), "湿笔": ("bleed", 0.6)}
# A loaded brush leaves few streaks, unless the prompt also asks for them.
_IMPLIED_DRYNESS = {"浓墨": 0.1, "涨墨": 0.1, "湿笔": 0.05}
_PALE_TONE, _MIN_TONE = 0.3, 0.1


def create_conflict_error(first: str, second: str) -> CalliError:
    """Return the error for a prompt that asks for two incompatible names."""
    return CalliError(
        translate("The prompt asks for both {first} and {second}. Choose one.", first=first, second=second)
    )


def create_contradiction_error(name: str) -> CalliError:
    """Return the error for a prompt that both requests and negates `name`."""
    return CalliError(translate("The prompt both asks for {name} and rules it out. Remove one of the two.", name=name))


def collect_attribute_degrees(tokens: list[Token]) -> dict[str, float]:
    """Return the degree of each attribute that `tokens` mention, which is 0 for a negated one."""
    mentions = [token for token in tokens if token.kind in ATTRIBUTE_KINDS and token.priority is not Priority.FALLBACK]
    degrees: dict[str, float] = {}
    for token in mentions:
        if not token.is_negated and (token.value not in degrees or token.degree != 1):
            degrees[token.value] = token.degree
    for token in mentions:
        if token.is_negated:
            if degrees.get(token.value) and token.degree == 1:
                raise create_contradiction_error(token.value)
            degrees[token.value] = min(degrees.get(token.value, 0.0), token.degree)  # "Bold, but not too bold".
    for first, second in _OPPOSITES:
        if degrees.get(first) and degrees.get(second):
            raise create_conflict_error(first, second)
    return degrees


def create_ink_settings(degrees: dict[str, float]) -> InkSettings:
    """Return the ink settings for attribute `degrees`. A setting that no word controls is left unset."""
    settings: dict[str, float] = {}
    for name, (setting, level) in _INK_LEVELS.items():
        if name in degrees:
            settings[setting] = max(settings.get(setting, 0.0), min(level * degrees[name], 1.0))
    if degrees.get("浓墨"):
        settings["ink_tone"] = 1.0
    elif degrees.get("淡墨"):
        settings["ink_tone"] = max(1 - (1 - _PALE_TONE) * degrees["淡墨"], _MIN_TONE)
    if implied := [dryness for name, dryness in _IMPLIED_DRYNESS.items() if degrees.get(name)]:
        settings.setdefault("dryness", min(implied))
    return InkSettings(**{setting: round(value, 3) for setting, value in settings.items()})

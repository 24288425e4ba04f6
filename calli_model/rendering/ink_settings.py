"""User-facing ink parameters and their defaults for each script. This module imports no numerical library."""

from dataclasses import dataclass, replace
from typing import Self

from ..errors import CalliError
from ..messages import translate


@dataclass(frozen=True, kw_only=True)
class InkSettings:
    """Ink parameters, each from 0 to 1. None leaves a parameter to the prompt or the script's default."""

    dryness: float | None = None  # 0 is solid; 1 is a nearly empty brush
    bleed: float | None = None  # 0 is a crisp edge; 1 is very wet ink on unsized paper
    ink_tone: float | None = None  # 0 is the palest wash; 1 is opaque

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not 0 <= value <= 1:
                raise CalliError(translate("{name} must be from 0 to 1, not {value}.", name=name, value=value))

    def override(self, other: "InkSettings") -> Self:
        """Return these settings with every parameter that `other` sets replaced."""
        return replace(self, **{name: value for name, value in vars(other).items() if value is not None})


AUTO = InkSettings()
SOLID = InkSettings(dryness=0, bleed=0, ink_tone=1)
SCRIPT_DEFAULTS = {
    "楷书": InkSettings(dryness=0.16, bleed=0.1, ink_tone=0.9),
    "行书": InkSettings(dryness=0.3, bleed=0.12, ink_tone=0.87),
    "草书": InkSettings(dryness=0.42, bleed=0.14, ink_tone=0.85),
    "隶书": InkSettings(dryness=0.2, bleed=0.12, ink_tone=0.9),
    "篆书": InkSettings(dryness=0.18, bleed=0.14, ink_tone=0.9),
}

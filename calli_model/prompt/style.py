"""The conditioning that a prompt specifies."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

from ..rendering.ink_settings import AUTO, InkSettings
from .vocabulary import SCRIPTS

_STRETCH_PER_UNIT_ASPECT = 0.76


@dataclass(frozen=True)
class StyleCondition:
    """A script, a blend of styles and attribute values.

    The shape attributes condition the networks. Only the renderer reads `ink`.

    Attributes:
        script: A key of `SCRIPTS`, or None for the unconditional branch.
        style_weights: Each style's blend weight. The weights sum to at most 1.
        stroke_weight: From -1.4 to 1.4, where 1 is 粗 (bold) and -1 is 细 (thin).
        aspect: From -1.4 to 1.4, where 1 is 扁 (wide) and -1 is 长 (tall).
        erosion: From 0 to 1.4, where 1 is 碑刻 (stele).
        ink: Dryness, bleed and ink tone, each None where the prompt leaves it to the script's default.
    """

    script: str | None = None
    style_weights: Mapping[str, float] = field(default_factory=dict)
    stroke_weight: float = 0.0
    aspect: float = 0.0
    erosion: float = 0.0
    ink: InkSettings = AUTO

    @property
    def canonical_prompt(self) -> str:
        """The text that BERT reads. It is the same for equivalent prompts, and omits the ink attributes."""
        values = {
            "碑刻": self.erosion,
            "粗": self.stroke_weight,
            "细": -self.stroke_weight,
            "扁": self.aspect,
            "长": -self.aspect,
        }
        words = [self.script, *sorted(self.style_weights), *(name for name, value in values.items() if value > 0)]
        return " ".join(filter(None, words))

    @property
    def scale_factors(self) -> tuple[float, float]:
        """The factors on a glyph's (width, height). Neither exceeds 1, so the glyph stays on its canvas."""
        factor = _STRETCH_PER_UNIT_ASPECT ** abs(self.aspect)
        return (1.0, factor) if self.aspect > 0 else (factor, 1.0)

    def get_mixture_weights(self, styles: Collection[str]) -> list[float]:
        """Return the weight of each script in `SCRIPTS`, then of each of a model's `styles`, in order."""
        script_weights = [float(script == self.script) for script in SCRIPTS]
        return script_weights + [self.style_weights.get(style, 0.0) for style in styles]

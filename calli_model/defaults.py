"""Default settings and their ranges, shared by the library, the commands and the nodes. Imports nothing heavy."""

from dataclasses import dataclass
from pathlib import Path

from .errors import CalliError
from .messages import translate

WEIGHTS = Path(__file__).parent / "weights"
CHECKPOINT = WEIGHTS / "calli.safetensors"
EXAMPLE_LORA = WEIGHTS / "example-lora.safetensors"


@dataclass(frozen=True)
class Setting:
    """A numeric option with an inclusive range."""

    name: str
    default: float
    minimum: float
    maximum: float
    help: str

    def validate(self, value: float) -> float:
        """Return `value`, or raise CalliError if it is NaN or out of range."""
        if not self.minimum <= value <= self.maximum:
            raise CalliError(
                translate(
                    "The {name} must be from {minimum:g} to {maximum:g}, not {value}.",
                    name=translate(self.name),
                    minimum=self.minimum,
                    maximum=self.maximum,
                    value=value,
                )
            )
        return value


STEPS = Setting("number of steps", 4, 1, 100, "Sampling steps. More are slower, and add little.")
GUIDANCE = Setting("guidance", 4, 1, 6, "Guidance scale. 1 is fastest; high values exaggerate the style.")
STRUCTURE = Setting(
    "structure strength", 1, 0, 1.5, "How far strokes move toward the style's proportions. 0 leaves them in place."
)
STRENGTH = Setting("LoRA strength", 1, -2, 2, "How much of the LoRA to apply. 0 gives the plain script.")
SIZE = Setting("glyph size", 512, 16, 4096, "Pixels on a side of each glyph.")
BATCH = Setting("batch size", 16, 1, 1024, "Glyphs sampled at once. It changes speed and memory, not the result.")

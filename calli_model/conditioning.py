"""What encoding passes to sampling. It is plain data: no network runs until glyphs are sampled."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from torch import Tensor

from . import defaults
from .errors import CalliError
from .glyph import Glyph
from .messages import translate
from .references.lookup import ReferenceSkeleton
from .skeleton.strokes import Strokes
from .style_resolution import ResolvedStyle
from .types import Array

# Called with the work done, the total work, and the latest glyph's (size, size) logits. It may raise to cancel.
type ProgressCallback = Callable[[int, int, Tensor | None], None]

# Independent streams of random numbers. Changing a value changes every seed's output.
STRUCTURE_STREAM, INK_STREAM, FORM_STREAM, REDO_STREAM = 0, 1, 3, 4
EDITED_SOURCE = "edit"  # `ReferenceSkeleton.source` of strokes that are already deformed and stretched


def validate_seed(seed: int) -> int:
    if not 0 <= seed < 2**64:
        raise CalliError(translate("The seed must be from 0 to 2^64 - 1, not {seed}.", seed=seed))
    return seed


def create_glyph_rng(seed: int, stream: int, position: int) -> np.random.Generator:
    """Create a generator that depends on the arguments alone, so that batching cannot change a glyph."""
    return np.random.default_rng([stream, position, validate_seed(seed)])


@dataclass(frozen=True, kw_only=True)
class GenerationParameters:
    """Every option besides the text and the style that changes a glyph. Out-of-range values raise CalliError."""

    structure_seed: int = 0  # selects how the character is built; set by encoding
    structure: float = defaults.STRUCTURE.default  # strength of the style's deformation
    exact_strokes: bool = False  # keep every stroke of the reference skeleton
    seed: int = 0  # selects the ink; set by sampling, like `steps` and `guidance`
    steps: int = int(defaults.STEPS.default)
    guidance: float = defaults.GUIDANCE.default

    def __post_init__(self) -> None:
        validate_seed(self.structure_seed)
        validate_seed(self.seed)
        defaults.STRUCTURE.validate(self.structure)
        defaults.GUIDANCE.validate(self.guidance)
        object.__setattr__(self, "steps", int(defaults.STEPS.validate(self.steps)))


@dataclass(frozen=True, eq=False, kw_only=True)
class GlyphCondition:
    """All the inputs of one glyph. Each glyph keeps its own, so that it can be redone or edited alone."""

    char: str | None  # None for a restyled image
    after: str = ""  # the break that follows in the text
    position: int  # index in the text, which selects the glyph's random numbers
    reference: ReferenceSkeleton = field(repr=False)  # has no strokes if the paper recipe writes it by embedding
    style: ResolvedStyle
    parameters: GenerationParameters
    jitter_scale: float = 1.0  # 0 to 1: how far the ink may leave the skeleton, about 1 px at most
    ligatures: Strokes = field(default_factory=list, repr=False)  # the last polylines of the glyph's skeleton
    drawn_source: str = ""  # of the checked form that was drawn instead of `reference`; empty for exact strokes

    def create_glyph(self, logits: Array, known_strokes: Strokes) -> Glyph:
        """Wrap square float32 `logits`, positive on ink. `known_strokes` is empty if they have to be traced."""
        texture = self.style.requested.ink, self.parameters.seed, self.position
        return Glyph(self.char, self.style.script, self.after, logits, known_strokes, self, *texture)


@dataclass(frozen=True, eq=False)
class Conditioning:
    conditions: tuple[GlyphCondition, ...]  # they share one style, jitter scale and set of parameters
    style: ResolvedStyle
    warnings: tuple[str, ...]  # about each input that was not used exactly as given

    def __len__(self) -> int:
        return len(self.conditions)

    @property
    def report(self) -> str:
        """How the prompt was parsed, then the warnings, one per line."""
        return "\n".join([translate("Style: {style}", style=self.style.requested.canonical_prompt), *self.warnings])

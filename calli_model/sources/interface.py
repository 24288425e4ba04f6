"""The interface of a glyph source, and the fallback from one source to the next."""

from collections.abc import Sequence
from itertools import batched
from typing import Protocol

from torch import Tensor

from ..conditioning import GlyphCondition, ProgressCallback
from ..diffusion.sampling import StepCallback
from ..glyph import Glyph

_PROGRESS_UNITS_PER_GLYPH = 100


class GlyphSource(Protocol):
    def generate(self, conditions: Sequence[GlyphCondition], on_step: StepCallback) -> Sequence[Glyph | None]:
        """Return a glyph per condition, or None to leave it to the next source.

        The conditions share one style, jitter scale and set of parameters.
        """


def generate_with_fallback(
    sources: Sequence[GlyphSource], conditions: Sequence[GlyphCondition], on_step: StepCallback
) -> list[Glyph]:
    """Take each glyph from the first source that gives one. The last source must never decline."""
    glyphs = sources[0].generate(conditions, on_step)
    declined = [condition for condition, glyph in zip(conditions, glyphs, strict=True) if glyph is None]
    fallbacks = iter(generate_with_fallback(sources[1:], declined, on_step) if declined else ())
    return [glyph or next(fallbacks) for glyph in glyphs]


def generate_in_batches(
    sources: Sequence[GlyphSource],
    conditions: Sequence[GlyphCondition],
    batch_size: int,
    progress: ProgressCallback | None = None,
) -> list[Glyph]:
    """Generate every glyph, and report progress after each sampling step."""
    glyphs: list[Glyph] = []
    reported, total = 0, _PROGRESS_UNITS_PER_GLYPH * len(conditions)

    def report_step(fraction: float, logits: Tensor) -> None:
        nonlocal reported
        done = len(glyphs) + fraction * min(batch_size, len(conditions) - len(glyphs))
        reported = max(reported, round(_PROGRESS_UNITS_PER_GLYPH * done))  # a fallback restarts `fraction`
        if progress:
            progress(reported, total, logits[-1, 0])

    for batch in batched(conditions, batch_size):
        glyphs += generate_with_fallback(sources, batch, report_step)
    return glyphs

"""The brush load cycle: the brush is loaded, runs dry over a few characters, and is loaded again."""

from dataclasses import dataclass

import numpy as np

from .ink_settings import SCRIPT_DEFAULTS, InkSettings

_BLOCK_LENGTH = 9  # characters; each block holds two cycles, so a position needs no history
_MIN_CYCLE_LENGTH = 3
_CYCLE_STREAM, _TEXTURE_STREAM = 100, 101  # distinct from the sampling streams


@dataclass(frozen=True)
class BrushState:
    """The ink parameters of one glyph after the load cycle. `dryness`, `bleed` and `tone` run from 0 to 1."""

    dryness: float
    bleed: float
    tone: float
    seed: tuple[int, ...]

    def create_rng(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([_TEXTURE_STREAM, stream, *self.seed])


def compute_depletion(seed: int, position: int) -> float:
    """Return the phase of the load cycle at a text position: 0 just after loading, 1 just before."""
    block_index, offset = divmod(position, _BLOCK_LENGTH)
    rng = np.random.default_rng([_CYCLE_STREAM, block_index, seed])
    reload_offset = int(rng.integers(_MIN_CYCLE_LENGTH, _BLOCK_LENGTH - _MIN_CYCLE_LENGTH + 1))
    if offset < reload_offset:
        return offset / (reload_offset - 1)
    return (offset - reload_offset) / (_BLOCK_LENGTH - reload_offset - 1)


def resolve_brush_state(ink: InkSettings, script: str, seed: int, position: int) -> BrushState:
    """Fill the unset parameters of `ink` from the script's defaults and apply the load cycle."""
    dryness, bleed, tone = vars(SCRIPT_DEFAULTS.get(script, SCRIPT_DEFAULTS["楷书"]).override(ink)).values()
    depletion = compute_depletion(seed, position)
    return BrushState(
        dryness=dryness * (1 + (1 - dryness) * (0.9 * depletion - 0.35)),
        bleed=bleed * (1 - 0.6 * depletion),
        tone=tone ** (0.85 + 0.4 * depletion),
        seed=(position, seed),
    )

"""Lay out inscriptions and seals, in bands before and after the text. Lengths are in the text's characters."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import TYPE_CHECKING

from ..glyph import Glyph
from .geometry import Band, Placement, join_bands, merge_bands
from .settings import LayoutOptions
from .typesetter import Typesetter

if TYPE_CHECKING:
    from ..rendering.seals import Seal

_INSCRIPTION_LENGTH = 0.84  # the fraction of the text's length that an inscription may take
_MAX_INSCRIPTION_AREA = 0.22  # as a fraction of the text's area
_LEADING_SEAL_SIZE = 1.35  # its height, relative to a name seal's side
_SEAL_GAP = 0.4  # relative to a name seal's side


@dataclass(frozen=True)
class Annotations:
    """What a piece has besides its text."""

    inscription: Sequence[Glyph] = ()  # 落款
    dedication: Sequence[Glyph] = ()  # 上款
    title: Sequence[Glyph] = ()  # 横批, over a couplet
    seals: Sequence["Seal"] = ()  # name seals
    leading_seal: "Seal | None" = None  # 引首章


class AnnotationLayout:
    """Annotations, measured once, to be placed along a text of any length."""

    def __init__(
        self,
        annotations: Annotations,
        options: LayoutOptions,
        seed: int,
        text_count: int,
        *,
        is_vertical: bool = True,
        is_couplet: bool = False,
    ) -> None:
        """A couplet's dedication goes before the text. Any other piece's begins its inscription."""
        self.annotations, self.options, self.is_vertical = annotations, options, is_vertical
        dedication, inscription = list(annotations.dedication), list(annotations.inscription)
        word_count = len(dedication) + len(inscription)
        if dedication and not is_couplet:
            dedication, inscription = [], [*dedication[:-1], replace(dedication[-1], after=" "), *inscription]
        self.dedication, self.inscription = (
            Typesetter.create(glyphs, LayoutOptions(rhythm=0.4), seed, is_vertical=is_vertical, phrase_space=0.25)
            if glyphs
            else None
            for glyphs in (dedication, inscription)
        )
        # The larger the text's characters are on the sheet, the smaller the inscription is beside them.
        usual_size = 0.19 if is_couplet else 0.078 * text_count**0.53 * (1 if is_vertical else 1.6)
        self.max_size = min(usual_size, 0.55, math.sqrt(_MAX_INSCRIPTION_AREA * text_count / max(word_count, 1)))
        self.usual_position = 1.0 if not is_vertical else 0.6 if is_couplet or text_count <= 4 else 0.4

    def place(self, length: float) -> tuple[Band | None, Band | None]:
        """Return the bands that go before and after a text of `length`, each padded on the text's side.

        A band ends beyond `length` only if one character or seal is longer than the text.
        """
        options, seals = self.options, self.annotations.seals
        size = options.inscription_size or self._choose_size(length)
        seal_size = options.seal_size or size
        gap = _SEAL_GAP * min(size, seal_size) + 0.02
        before, after = [], []
        if leading_seal := self.annotations.leading_seal:
            band = self._stack_seals([leading_seal], seal_size * _LEADING_SEAL_SIZE, length)
            usual_position = min(0.7 / max(length - band.end, 1e-9), 0.15)  # between the first two characters
            before.append(_align_band(band, length, options.leading_seal_position, usual_position))
        if self.dedication:
            start = before[0].end + gap if before and before[0].end < 0.3 * length else 0.0
            band = self._place_text(self.dedication, size, length - start)
            before.append(_align_band(band, length - start, None, 0.12).translate(start))
        seal_band = self._stack_seals(seals, seal_size, length) if seals else None
        if self.inscription:
            following = seal_band if options.seal_position == "after" else None
            band = self._place_text(self.inscription, size, length, following)
            after.append(_align_band(band, length, options.inscription_position, self.usual_position))
        if seal_band and options.seal_position in ("lower-left", "lower-right"):
            is_before = options.seal_position == "lower-right" and self.is_vertical
            is_start = options.seal_position == "lower-left" and not self.is_vertical
            (before if is_before else after).append(_align_band(seal_band, length, None, 0 if is_start else 1))
        elif seal_band and not after:
            after.append(_align_band(seal_band, length, options.inscription_position, 0.85))
        elif seal_band and options.seal_position == "beside":
            after = [join_bands([after[0], seal_band.translate(max(after[0].end - seal_band.end, 0))], gap)]
        first, last = (
            reduce(lambda a, b: merge_bands(a, b, gap), bands) if bands else None for bands in (before, after)
        )
        return first and first.pad(0, gap), last and last.pad(gap, 0)

    def _choose_size(self, length: float) -> float:
        """Return the inscription's size, reduced by up to a fifth where that saves a line."""
        largest = min(self.max_size, length / 7)
        if not (typesetter := self.inscription):
            return largest
        seal_length = 1.45 * len(self.annotations.seals) * (self.options.seal_position == "after")
        own_length = typesetter.measure_length(typesetter.cells) + seal_length
        return min(
            (largest * factor for factor in (1, 0.93, 0.86, 0.8)),
            key=lambda size: math.ceil(own_length * size / (_INSCRIPTION_LENGTH * length)),
        )

    def _place_text(self, typesetter: Typesetter, size: float, length: float, seals: Band | None = None) -> Band:
        """Set small text in lines that start at 0. `seals` follow its last character, or else lie beside its end."""
        max_length = _INSCRIPTION_LENGTH * length
        bands = [
            typesetter.place_line(line, "inscription", typesetter.measure_length(line), justify=True).scale(size)
            for line in typesetter.break_lines(True, max_length / size)
        ]
        if seals:
            start = bands[-1].end + _SEAL_GAP * size
            if start + seals.end <= 0.96 * length:
                bands[-1] = merge_bands(bands[-1], seals.translate(start), _SEAL_GAP * size)
            else:
                bands.append(seals.translate(max(max(band.end for band in bands) - seals.end, 0)))
        return join_bands(bands, max(typesetter.line_gap, 0.12) * size)

    def _stack_seals(self, seals: Sequence["Seal"], size: float, length: float) -> Band:
        """Stack seals, whose longer sides are `size`, from 0 along. Those that pass `length` start a new stack."""
        bands: list[Band] = []
        for seal in seals:
            mark = Placement(seal, "seal", 0, 0, size / max(seal.box[2:]))
            along, across = (mark.height, mark.width) if self.is_vertical else (mark.width, mark.height)
            band = Band((), across, 0, along, self.is_vertical).add_marks([(mark, along / 2, across / 2)])
            if bands and (start := bands[-1].end + _SEAL_GAP * size) + along <= length:
                band = merge_bands(bands.pop(), band.translate(start), _SEAL_GAP * size)
            bands.append(band)
        return join_bands(bands, _SEAL_GAP * size)


def _align_band(band: Band, length: float, position: float | None, usual_position: float) -> Band:
    """Move a band that starts at 0 to a position from 0, at the text's start, to 1, at its end."""
    return band.translate(max(length - band.end, 0) * (usual_position if position is None else position))

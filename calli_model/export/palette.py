"""The colors of a piece's paper, marks and rules, shared by the raster and vector outputs."""

from dataclasses import dataclass
from typing import Self

from PIL import Image

from ..piece.geometry import Placement, Rule
from ..rendering.colors import Color
from ..rendering.papers import Paper, load_paper
from ..rendering.pigments import Pigment, parse_pigment

_SEAL_COLOR_ROLES = {"seal", "highlight"}  # a highlight is the current stroke on a practice sheet


@dataclass(frozen=True)
class Palette:
    paper: Paper
    ink: Pigment

    @classmethod
    def create(cls, paper: str | Image.Image, ink: str) -> Self:
        loaded_paper = load_paper(paper)
        return cls(loaded_paper, parse_pigment(ink, loaded_paper))

    def get_pigment(self, mark: Placement) -> Pigment:
        return Pigment(self.paper.seal_color) if mark.role in _SEAL_COLOR_ROLES else self.ink

    def get_rule_color(self, rule: Rule) -> Color:
        if isinstance(rule.color, str):
            return self.paper.seal_color if rule.color == "seal" else self.ink.color
        return rule.color

"""Derive the condition of a redone or edited glyph from the one that it replaces."""

from dataclasses import replace

from .conditioning import EDITED_SOURCE, REDO_STREAM, GlyphCondition, create_glyph_rng
from .errors import CalliError
from .glyph import Glyph
from .messages import translate
from .references.lookup import ReferenceSkeleton
from .skeleton.editing import edit_strokes
from .types import Array


def create_redo_condition(glyph: Glyph, seed: int) -> GlyphCondition:
    """Hash `seed` with the glyph's own, so that the result differs from it even if the two are equal."""
    parameters = glyph.condition.parameters
    new_seed = int(create_glyph_rng(seed, REDO_STREAM, parameters.seed).integers(2**63))
    return replace(
        glyph.condition, parameters=replace(parameters, seed=new_seed, structure_seed=new_seed), drawn_source=""
    )


def create_edit_condition(glyph: Glyph, mask: Array, action: str, shift: tuple[float, float]) -> GlyphCondition:
    """Keep the glyph's noise and skip the deformation, so that the strokes outside `mask` stay where they are."""
    condition, polylines = glyph.condition, glyph.skeleton
    if not polylines:
        raise CalliError(translate("This glyph has no strokes to edit. Restyle an image of it instead."))
    stroke_count = len(polylines) - len(condition.ligatures)
    strokes, ligatures = edit_strokes(polylines[:stroke_count], condition.ligatures, mask, action, shift)
    return replace(
        condition,
        reference=ReferenceSkeleton(strokes, EDITED_SOURCE, ""),
        ligatures=ligatures,
        parameters=replace(condition.parameters, structure=0, exact_strokes=True),
    )

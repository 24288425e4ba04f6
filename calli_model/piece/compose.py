"""Write a text's inscription, dedication and title, carve its seals, and arrange the whole."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from ..errors import CalliError
from ..glyph import Glyph
from ..messages import get_language, translate
from ..options import SEAL_KINDS, parse_choice
from ..rendering.seals import Seal, create_seal
from ..text.char_index import CharIndex
from .annotations import Annotations
from .geometry import Piece
from .layout import arrange_characters, arrange_pages, get_single_page
from .rhythm import FLOWING_SCRIPTS
from .settings import LayoutOptions

if TYPE_CHECKING:
    from ..conditioning import Conditioning
    from ..pipeline import CalliPipeline
    from ..style_resolution import ResolvedStyle

_MAX_SEAL_COUNT = 3
_SCRIPT_PERIODS = {"篆书": 0, "隶书": 1, "楷书": 2, "行书": 2, "草书": 2}  # an inscription is never older than its text
_PLACEHOLDER_LOGITS = np.pad(np.ones((14, 14), np.float32), 1, constant_values=-1)


@dataclass(frozen=True)
class Trimmings:
    """The words around a text, any of which may be empty, and how they are read."""

    inscription: str = ""  # 落款
    dedication: str = ""  # 上款
    title: str = ""  # 横批, over a couplet
    inscription_prompt: str = ""  # the style of the inscription and dedication; 行书 if empty
    seals: Sequence[str] = ()  # they alternate between 白文 and 朱文
    first_seal: str = "白文"
    leading_seal: str = ""  # 引首章
    traditional: bool = False
    invent: bool = False
    keep: str = ""  # characters that are never converted, in any of the words or seals
    taiwan: bool = False
    exact_strokes: bool = False


@lru_cache(maxsize=8)  # every piece of a batch is planned and then composed
def _create_seal(text: str, kind: str, oblong: bool, invent: bool, keep: str, language: str) -> Seal:
    """`language` is part of the cache key, because a seal holds translated warnings."""
    return create_seal(text, kind, oblong, invent, keep)


def _create_seals(trimmings: Trimmings) -> tuple[list[Seal], Seal | None]:
    """Return the name seals and the leading seal."""
    texts = [text.strip() for text in trimmings.seals if text.strip()]
    leading_text = trimmings.leading_seal.strip()
    if len(texts) > _MAX_SEAL_COUNT or len({*texts, leading_text}) <= len(texts):
        raise CalliError(
            translate("A piece takes up to three name seals, and never the same text twice. Change or remove one.")
        )
    kinds = list(SEAL_KINDS.values())
    first_index = kinds.index(parse_choice(trimmings.first_seal, SEAL_KINDS, "kind of seal"))
    options = trimmings.invent, trimmings.keep, get_language()
    seals = [_create_seal(text, kinds[index % 2], False, *options) for index, text in enumerate(texts, first_index)]
    return seals, _create_seal(leading_text, "red", True, *options) if leading_text else None


def _create_annotations(
    pipe: "CalliPipeline",
    style: "ResolvedStyle",
    trimmings: Trimmings,
    seed: int,
    create_glyphs: Callable[["Conditioning", int], list[Glyph]],
) -> tuple[Annotations, list[str]]:
    """Return the annotations of a text in `style`, and their warnings. `create_glyphs` also takes a seed."""
    seals, leading_seal = _create_seals(trimmings)
    warnings = [warning for seal in (*seals, leading_seal) if seal for warning in seal.warnings]

    def write_text(text: str, prompt: "str | ResolvedStyle", seed_offset: int, has_names: bool) -> list[Glyph]:
        if not text.strip():
            return []
        own_seed = (seed + seed_offset) % 2**64
        index = CharIndex.of(
            text, trimmings.traditional, trimmings.keep, trimmings.invent, has_names=has_names, taiwan=trimmings.taiwan
        )
        conditioning = pipe.encode_text(index, prompt, own_seed, exact_strokes=trimmings.exact_strokes)
        if _SCRIPT_PERIODS[conditioning.style.script] < _SCRIPT_PERIODS[style.script]:
            raise CalliError(
                translate(
                    "{script} is never signed in the older {older}. Choose 行书 or 楷书 for the inscription.",
                    script=style.script,
                    older=conditioning.style.script,
                )
            )
        warnings.extend(conditioning.warnings)
        return create_glyphs(conditioning, own_seed)

    prompt = trimmings.inscription_prompt.strip() or (style if style.script == "行书" else "行书")
    inscription = write_text(trimmings.inscription, prompt, 1, has_names=True)
    dedication = write_text(trimmings.dedication, prompt, 2, has_names=True)
    title = write_text(trimmings.title, style, 3, has_names=False)
    return Annotations(inscription, dedication, title, seals, leading_seal), warnings


def _list_unused_settings(script: str, annotations: Annotations, options: LayoutOptions) -> list[str]:
    """Return a warning about settings for something that this piece does not have."""
    has_inscription = bool(annotations.inscription or annotations.dedication)
    is_used = {
        "linking": script in FLOWING_SCRIPTS or not options.linking,
        "rhythm": script in FLOWING_SCRIPTS or not options.rhythm,
        "inscription_size": has_inscription,
        "inscription_position": has_inscription or annotations.seals,
        "seal_size": annotations.seals or annotations.leading_seal,
        "seal_position": annotations.seals,
        "leading_seal_position": annotations.leading_seal,
    }
    settings = ", ".join(filter(None, (options.describe_changes(name) for name, used in is_used.items() if not used)))
    warning = translate(
        "These settings are for a script, inscription or seal that the piece does not have: {settings}.",
        settings=settings,
    )
    return [warning] if settings else []


def _create_placeholders(conditioning: "Conditioning", seed: int = 0) -> list[Glyph]:
    return [condition.create_glyph(_PLACEHOLDER_LOGITS, []) for condition in conditioning.conditions]


def plan_pages(
    pipe: "CalliPipeline",
    conditioning: "Conditioning",
    format: str = "auto",
    trimmings: Trimmings | None = None,
    keep_lines: bool = False,
    seed: int = 0,
    layout: LayoutOptions | None = None,
) -> list[Piece]:
    """Return the pages of `compose_pages` with a square in place of each glyph, without running a network.

    It raises the same errors, and gives the same format, page count, page sizes and character size.
    """
    annotations, _ = _create_annotations(pipe, conditioning.style, trimmings or Trimmings(), seed, _create_placeholders)
    glyphs = _create_placeholders(conditioning)
    return arrange_characters(glyphs, format, annotations, keep_lines, seed, layout or LayoutOptions())


def compose_pages(
    pipe: "CalliPipeline",
    glyphs: Sequence[Glyph],
    format: str = "auto",
    trimmings: Trimmings | None = None,
    keep_lines: bool = False,
    seed: int = 0,
    layout: LayoutOptions | None = None,
    *,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[list[Piece], list[str]]:
    """Return one piece for each page or separate strip, and warnings about anything not used just as it was given.

    `progress` is called with the work done and the total while each annotation is written. It may raise to cancel.
    """
    if not glyphs:
        raise CalliError(translate("There are no glyphs to arrange. Write some first."))

    def sample_glyphs(conditioning: "Conditioning", own_seed: int) -> list[Glyph]:
        return pipe.sample(
            conditioning, own_seed, progress=lambda done, total, _: progress(done, total) if progress else None
        )

    options = layout or LayoutOptions()
    annotations, warnings = _create_annotations(
        pipe, glyphs[0].condition.style, trimmings or Trimmings(), seed, sample_glyphs
    )
    warnings += _list_unused_settings(glyphs[0].script, annotations, options)
    return arrange_pages(glyphs, format, annotations, keep_lines, seed, options), list(dict.fromkeys(warnings))


def compose(
    pipe: "CalliPipeline",
    glyphs: Sequence[Glyph],
    format: str = "auto",
    trimmings: Trimmings | None = None,
    keep_lines: bool = False,
    seed: int = 0,
    layout: LayoutOptions | None = None,
    *,
    progress: Callable[[int, int], None] | None = None,
) -> tuple[Piece, list[str]]:
    """`compose_pages`, for a layout of one page."""
    pages, warnings = compose_pages(pipe, glyphs, format, trimmings, keep_lines, seed, layout, progress=progress)
    return get_single_page(pages), warnings

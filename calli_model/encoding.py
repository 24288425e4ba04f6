"""Build the conditioning of typed text or of images."""

from collections.abc import Sequence

from PIL import Image

from .conditioning import Conditioning, GenerationParameters, GlyphCondition
from .errors import CalliError, add_error_context
from .messages import translate
from .recipes.interface import ModelRecipe
from .references.font_file import FontFile
from .references.lookup import ReferenceSkeleton
from .skeleton.strokes import Strokes
from .style_resolution import ResolvedStyle
from .text.char_index import MAX_CHARACTERS, CharIndex


def build_text_conditioning(
    recipe: ModelRecipe,
    index: CharIndex,
    style: ResolvedStyle,
    prompt_warnings: Sequence[str],
    parameters: GenerationParameters,
    font: FontFile | None,
    start: int,
) -> Conditioning:
    """Look up each character's reference skeleton. Positions count from `start`."""
    references, lookup_warnings = recipe.look_up_references(index, style.script, font)
    conditions = tuple(
        GlyphCondition(
            char=character.char,
            after=character.after,
            position=position,
            reference=reference,
            style=style,
            parameters=parameters,
        )
        for position, (character, reference) in enumerate(zip(index.characters, references, strict=True), start)
    )
    return Conditioning(conditions, style, tuple(dict.fromkeys([*prompt_warnings, *index.warnings, *lookup_warnings])))


def build_skeleton_conditioning(
    skeletons: Sequence[Strokes], style: ResolvedStyle, warnings: Sequence[str], parameters: GenerationParameters
) -> Conditioning:
    """Use the user's own skeletons. At structure strength 0 the ink follows them without jitter."""
    _check_image_count(len(skeletons))
    is_deformable = style.script != "篆书"  # the deformation model was not trained on seal script
    conditions = tuple(
        GlyphCondition(
            char=None,
            position=position,
            reference=ReferenceSkeleton(strokes, "image", "", is_deformable),
            style=style,
            parameters=parameters,
            jitter_scale=min(parameters.structure, 1.0),
        )
        for position, strokes in enumerate(skeletons)
    )
    return Conditioning(conditions, style, tuple(warnings))


def extract_skeletons(images: Sequence[Image.Image], thinning: str, names: Sequence[str] | None) -> list[Strokes]:
    """Segment, thin and trace each image. Errors give the image's name, or else its number."""
    from .skeleton.skeletonize import read_skeleton, skeletonize

    _check_image_count(len(images))
    skeletons = []
    for index, image in enumerate(images):
        with add_error_context(names[index] if names else translate("Image {number}", number=index + 1)):
            skeletons.append(read_skeleton(skeletonize(image, thinning)))
    return skeletons


def _check_image_count(count: int) -> None:
    if not 0 < count <= MAX_CHARACTERS:
        raise CalliError(
            translate("Give from 1 to {maximum:,} images, not {count:,}.", maximum=MAX_CHARACTERS, count=count)
        )

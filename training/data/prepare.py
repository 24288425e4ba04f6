"""Convert images of glyphs to shards: segment, normalize and trace each, and report those that cannot be used."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import batched
from pathlib import Path

from PIL import Image

from calli_model.errors import CalliError
from calli_model.messages import translate
from calli_model.prompt.aliases import normalize_script_name, normalize_style_name
from calli_model.skeleton.skeletonize import extract_glyph_ink
from calli_model.skeleton.tracing import trace_strokes
from calli_model.types import Array

from ..parallel import map_in_parallel
from .shards import SHARD_DIRECTORY, EncodedGlyph, Label, save_shard
from .sources import Sample, read_source

_SHARD_SIZE = 4096
_MAX_STROKE_COUNT = 110  # the densest characters trace to about 80; an image that gives more is mostly noise
_DUPLICATE_IOU = 0.93  # of two thumbnails


def prepare_glyphs(sources: Sequence[Path], directory: Path, exclude: Collection[str] = ()) -> tuple[int, list[str]]:
    """Write the shards of `sources`, without the styles in `exclude`.

    Returns:
        The number of glyphs stored, labeled or not, and a warning for each file or glyph that was left out.
    """
    stems = {source.stem for source in sources}
    if len(stems) < len(sources):
        raise CalliError(translate("Two sources have the same name, which their shards would share. Rename one."))
    excluded = {normalize_style_name(name) for name in exclude}
    jobs, warnings = [], []
    for source in sources:
        samples, source_warnings = read_source(source)
        warnings += source_warnings
        samples = [sample for sample in samples if normalize_style_name(sample.style) not in excluded]
        samples.sort(key=lambda sample: sample.char)  # duplicates then fall into the same shard
        for index, batch in enumerate(batched(samples, _SHARD_SIZE)):
            jobs.append((directory / SHARD_DIRECTORY / f"{source.stem}.{index:04}.safetensors", batch))
    results = list(map_in_parallel(_prepare_shard, jobs, "Tracing"))
    written = {path for (path, _), (count, _) in zip(jobs, results, strict=True) if count}
    problems = [message for _, messages in results for message in messages]
    if not written:
        cause = problems[0] if problems else translate("Every style was excluded.")
        raise CalliError(translate("No image could be used. {cause}", cause=cause))
    for path in (directory / SHARD_DIRECTORY).glob("*.safetensors"):  # left by an earlier, longer version of a source
        if path not in written and path.name.rsplit(".", 2)[0] in stems:
            path.unlink()
    warnings += [translate("Left out {problem}", problem=problem) for problem in problems]
    return sum(count for count, _ in results), warnings


def _prepare_shard(job: tuple[Path, Sequence[Sample]]) -> tuple[int, list[str]]:
    path, samples = job
    glyphs, problems = [], []
    thumbnails: dict[str, list[tuple[Sample, Array]]] = defaultdict(list)
    for sample in samples:
        try:
            images = sample.load_glyphs()
        except CalliError as error:
            problems.append(str(error))
            continue
        for char, image in images:
            try:
                glyphs.append(_encode_glyph(sample, char, image, thumbnails[char] if char else []))
            except CalliError as error:
                problems.append(f"{sample.format_name(char)}: {error}")
    if glyphs:
        save_shard(path, glyphs)
    return len(glyphs), problems


def _encode_glyph(
    sample: Sample, char: str, image: Image.Image, thumbnails: list[tuple[Sample, Array]]
) -> EncodedGlyph:
    """`thumbnails` are those of the character so far. This glyph's is appended."""
    label = Label(char, normalize_script_name(sample.script), normalize_style_name(sample.style))
    ink = extract_glyph_ink(image)
    thumbnail = ink[2::4, 2::4]
    for other, seen in thumbnails:
        if (seen & thumbnail).sum() > _DUPLICATE_IOU * (seen | thumbnail).sum():
            raise CalliError(translate("It duplicates {name}.", name=other.member))
    strokes = trace_strokes(ink)
    if not 0 < len(strokes) <= _MAX_STROKE_COUNT:
        raise CalliError(translate("It is too faint or too noisy to trace."))
    thumbnails.append((sample, thumbnail.copy()))
    return EncodedGlyph.encode(label, ink, strokes)

"""Build the bundled reference files and tables from their public sources."""

from collections.abc import Iterator
from pathlib import Path

from calli_model.messages import translate
from calli_model.references.sources import SHUOWEN
from calli_model.text.context_model import CONVERSION_TABLE
from calli_model.text.json_table import save_json_table

from .components import build_components_table
from .conversion import NOTICE, fit_context_model, get_poem_split, read_poems, read_word_counts
from .conversion_error import measure_conversion_error
from .downloads import find_downloads
from .fonts import build_font_references
from .running import build_running_references
from .seal import build_seal_table


def build_conversion_table(downloads: Path, output_directory: Path) -> str:
    """Fit the context model without the test poems. Returns a report of its error on them."""
    poems = read_poems(find_downloads(downloads, "poems.txt.xz")[0])
    word_counts = read_word_counts(*(find_downloads(downloads, name)[0] for name in ("phrase.occ", "STPhrases.txt")))
    blocks = fit_context_model((poem for poem in poems if get_poem_split(poem) != "test"), word_counts)
    save_json_table(output_directory / f"{CONVERSION_TABLE}.safetensors", blocks, NOTICE)
    counts = measure_conversion_error((poem for poem in poems if get_poem_split(poem) == "test"), blocks.__getitem__)
    return translate(
        "conversion: {errors:,} of {words:,} held-out words are wrong (OpenCC: {opencc_errors:,}); "
        "{warnings:,} warnings cover {warned_errors:,} of the errors",
        errors=counts.error_count,
        words=counts.word_count,
        opencc_errors=counts.opencc_error_count,
        warnings=counts.warning_count,
        warned_errors=counts.warned_error_count,
    )


def _format_count(name: str, count: int) -> str:
    return translate("{name}: {count:,} characters", name=name, count=count)


def build_references(downloads: Path, seal_images: Path, output_directory: Path, only: str | None) -> Iterator[str]:
    """Yield one line of report for each file. `only` names one step; None builds all."""
    if only in (None, "fonts"):
        yield from (_format_count(name, count) for name, count in build_font_references(downloads, output_directory))
    if only in (None, "running"):
        counts = build_running_references(downloads, output_directory)
        yield from (_format_count(name, count) for name, count in counts)
    if only in (None, "seal"):
        yield _format_count(SHUOWEN, build_seal_table(seal_images, output_directory / f"{SHUOWEN}.safetensors"))
    if only in (None, "conversion"):
        yield build_conversion_table(downloads, output_directory)
    if only in (None, "components"):
        yield _format_count("components", build_components_table(downloads, output_directory))

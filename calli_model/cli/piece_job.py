"""What `calli write` and `calli restyle` share: check every option, then generate, revise, compose and save."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import CalliError, add_error_context
from ..export.options import IMAGE_SUFFIXES
from ..export.paths import check_directory_is_unused, check_is_writable, get_glyph_paths, reserve_path
from ..export.saving import (
    check_output_options,
    check_suffix,
    plan_output_paths,
    save_glyphs,
    save_painting,
    save_pieces,
)
from ..imaging.image_io import open_image
from ..messages import translate
from ..options import ACTIONS, FORMATS, parse_choice
from ..piece.compose import compose_pages, plan_pages
from ..piece.geometry import Piece
from ..piece.layout import arrange_from_page_boxes
from ..piece.render import check_inscription_position, inscribe
from ..serialization.atomic_write import check_outputs_are_distinct, check_outputs_are_not_inputs
from ..text.selection import parse_glyph_selection
from .arguments import COMPOSITION_NAMES, SIZE_NAMES, Arguments
from .common import print_paths, print_warnings, show_progress
from .edit_masks import read_edit_mask

if TYPE_CHECKING:
    from ..conditioning import Conditioning
    from ..glyph import Glyph
    from ..imaging.page import Page
    from ..pipeline import CalliPipeline


class PieceJob:
    """Creating a job makes every check that needs no model. `run` makes the rest before it generates anything."""

    def __init__(self, arguments: Arguments, chars: Sequence[str | None], input_paths: Sequence[Path] = ()) -> None:
        self.arguments, self.input_paths = arguments, [*input_paths, *arguments.list_input_files()]
        self._check_combinations()
        self.output_options = arguments.create_output_options()
        self.layout = arguments.create_layout_options(self.output_options)
        self.format = parse_choice(arguments.format, FORMATS, "format")
        self.uses_default_name = not (arguments.output or arguments.glyph_directory)
        self.glyph_paths = get_glyph_paths(arguments.glyph_directory, chars) if arguments.glyph_directory else []
        self._check_paths([path for path in (arguments.output, arguments.mask) if path])
        check_output_options(self._get_planned_output(1), self.output_options, arguments.mask)
        if self.glyph_paths:
            check_is_writable(self.glyph_paths[0])
            check_directory_is_unused(arguments.glyph_directory)
        self.background = open_image(arguments.background) if arguments.background else None
        for which, *_ in (*arguments.redos, *arguments.edits):
            parse_glyph_selection(which, chars)
        self.edits = []
        for which, action, mask_path in arguments.edits:
            image = open_image(mask_path)
            with add_error_context(mask_path.name):
                self.edits.append((which, read_edit_mask(image), action))

    def _check_combinations(self) -> None:
        arguments = self.arguments
        arguments.require(["size"], "glyph_directory")
        arguments.require(["position"], "background")
        arguments.require(["first_seal"], "seals")
        arguments.require(["inscription_prompt"], "inscription", "dedication")
        arguments.exclude([*SIZE_NAMES, "paper", "character_size", "separate_strips"], "background")
        if arguments.glyph_directory:  # no piece is saved unless it is asked for
            arguments.require(["paper", "ink"], "output")
            arguments.require([*COMPOSITION_NAMES, *SIZE_NAMES, "dpi", "background"], "output", "mask")
        check_inscription_position(*arguments.position)
        if arguments.background and arguments.output:
            check_suffix(arguments.output, IMAGE_SUFFIXES)
        actions = [parse_choice(action, ACTIONS, "edit") for _, action, _ in arguments.edits]
        if ("move" in actions) != any(arguments.shift):
            raise CalliError(translate("--shift and --edit WHICH move MASK need each other. Give both, or neither."))

    def _check_paths(self, piece_paths: Sequence[Path]) -> None:
        check_outputs_are_not_inputs(self.input_paths, [*piece_paths, *self.glyph_paths])
        check_outputs_are_distinct([*piece_paths, *self.glyph_paths])

    def _get_default_suffix(self, page_count: int) -> str:
        return ".pdf" if page_count > 1 or self.output_options.sheet_size else ".png"

    def _get_planned_output(self, page_count: int) -> Path | None:
        """A default name is reserved only when the file is saved, so the checks use a placeholder."""
        return (
            Path(f"calli-0{self._get_default_suffix(page_count)}") if self.uses_default_name else self.arguments.output
        )

    def run(self, encode: Callable[["CalliPipeline"], "Conditioning"], pages: Sequence["Page"] = ()) -> None:
        """With `pages`, each glyph takes the position of its original."""
        arguments = self.arguments
        # The pipeline is released before rendering, which leaves its memory to a large image.
        glyphs, pieces, warnings = self._compose(arguments.load_pipeline(), encode, pages)
        paths = self._save_pieces(pieces) if pieces else []
        if arguments.glyph_directory:
            save_glyphs(glyphs, arguments.glyph_directory, arguments.size, self.output_options.texture)
        print_warnings([*warnings, *(warning for page in pages for warning in page.warnings)])
        print_paths([*paths, arguments.glyph_directory])

    def _compose(
        self, pipe: "CalliPipeline", encode: Callable[["CalliPipeline"], "Conditioning"], pages: Sequence["Page"]
    ) -> tuple[list["Glyph"], list[Piece], list[str]]:
        """Return the glyphs, the pieces (none if only glyphs are saved) and any warnings."""
        from ..conditioning import validate_seed

        arguments, conditioning = self.arguments, encode(pipe)
        has_piece = bool(self.uses_default_name or arguments.output or arguments.mask)
        composition = (self.format, arguments.create_trimmings(), arguments.keep_lines, arguments.seed, self.layout)
        for _, seed in arguments.redos:
            validate_seed(seed)
        if has_piece:
            planned = [Piece(*page.size, [], []) for page in pages] or plan_pages(pipe, conditioning, *composition)
            self._check_pieces(planned)
        glyphs = self._generate_glyphs(pipe, conditioning)
        if pages or not has_piece:
            return glyphs, _arrange_like_pages(glyphs, pages) if has_piece else [], list(conditioning.warnings)
        pieces, warnings = compose_pages(pipe, glyphs, *composition)
        return glyphs, pieces, [*conditioning.warnings, *warnings]

    def _check_pieces(self, pieces: Sequence[Piece]) -> None:
        if not self.background:
            output = self._get_planned_output(len(pieces))
            paths, mask_paths = plan_output_paths(pieces, output, self.output_options, self.arguments.mask)
            self._check_paths([*paths, *mask_paths])
        elif len(pieces) > 1:
            raise CalliError(translate("--on takes a piece of one page, and this has {count}.", count=len(pieces)))

    def _generate_glyphs(self, pipe: "CalliPipeline", conditioning: "Conditioning") -> list["Glyph"]:
        arguments = self.arguments
        with show_progress(translate("Writing")) as progress:
            glyphs = pipe.sample(
                conditioning, arguments.seed, arguments.steps, arguments.guidance, arguments.batch_size, progress
            )
        for which, seed in arguments.redos:
            glyphs = pipe.redo(glyphs, which, seed)
        for which, mask, action in self.edits:
            glyphs = pipe.edit(glyphs, which, mask, action, arguments.shift)
        return glyphs

    def _save_pieces(self, pieces: Sequence[Piece]) -> list[Path]:
        arguments, options = self.arguments, self.output_options
        destination = (
            reserve_path(Path(), "calli", self._get_default_suffix(len(pieces)), excluded=[arguments.mask])
            if self.uses_default_name
            else nullcontext(arguments.output)
        )
        with destination as path, show_progress(translate("Saving")) as progress:
            if not self.background:
                return save_pieces(pieces, path, options, mask_path=arguments.mask, progress=progress)
            x, y, size = arguments.position
            painting = inscribe(pieces[0], self.background, x, y, size, options.ink, texture=options.texture)
            save_painting(replace(painting, dpi=options.dpi or painting.dpi), path, arguments.mask)
            return [each for each in (path, arguments.mask) if each]


def _arrange_like_pages(glyphs: Sequence["Glyph"], pages: Sequence["Page"]) -> list[Piece]:
    remaining = iter(glyphs)
    return [arrange_from_page_boxes([next(remaining) for _ in page.boxes], page) for page in pages]

"""Convert a command's parsed arguments into the library's objects, and refuse options that would have no effect."""

import sys
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from .. import defaults
from ..errors import CalliError
from ..export.options import OutputOptions
from ..messages import translate
from ..piece.settings import LAYOUT_SETTINGS, LayoutOptions
from ..rendering.ink_settings import InkSettings
from .common import load_pipeline, parse_lora_arguments

if TYPE_CHECKING:
    from ..piece.compose import Trimmings
    from ..pipeline import CalliPipeline
    from ..references.font_file import FontFile
    from ..text.char_index import CharIndex

_MAX_TEXT_BYTES = 1_000_000
LAYOUT_NAMES = tuple(setting.name for setting in LAYOUT_SETTINGS)
_ANNOTATION_NAMES = ("inscription", "dedication", "inscription_prompt", "title", "seals", "first_seal", "leading_seal")
COMPOSITION_NAMES = ("format", "keep_lines", *_ANNOTATION_NAMES, *LAYOUT_NAMES)
SIZE_NAMES = ("width", "height", "page_size", "sheet_size", "print_bleed", "crop_marks")


class Arguments:
    """The running command's arguments, as attributes."""

    def __init__(self) -> None:
        self._context = click.get_current_context()

    def __getattr__(self, name: str) -> Any:
        return self._context.params[name]

    def _get_flag(self, name: str) -> str:
        return next(parameter.opts[0] for parameter in self._context.command.params if parameter.name == name)

    def _list_given(self, names: Iterable[str]) -> list[str]:
        """Those of `names` that the user set to a value other than the default."""
        default_values = {parameter.name: parameter.default for parameter in self._context.command.params}
        return [
            name
            for name in names
            if self._context.get_parameter_source(name) is ParameterSource.COMMANDLINE
            and self._context.params[name] != default_values[name]
        ]

    def require(self, names: Iterable[str], *required_names: str) -> None:
        """Refuse any of the options `names` unless one of `required_names` is given too."""
        if (given := self._list_given(names)) and not self._list_given(required_names):
            raise CalliError(
                translate(
                    "{option} has no effect without {required}. Add that, or leave {option} out.",
                    option=self._get_flag(given[0]),
                    required=" / ".join(map(self._get_flag, required_names)),
                )
            )

    def exclude(self, names: Iterable[str], conflicting_name: str) -> None:
        """Refuse any of the options `names` together with `conflicting_name`."""
        if (given := self._list_given(names)) and self._list_given([conflicting_name]):
            raise CalliError(
                translate(
                    "{option} cannot be combined with {other}. Leave one of them out.",
                    option=self._get_flag(given[0]),
                    other=self._get_flag(conflicting_name),
                )
            )

    def select_fields(self, dataclass_type: type) -> dict[str, Any]:
        """The arguments that are named like the fields of `dataclass_type`."""
        values = self._context.params
        return {field.name: values[field.name] for field in fields(dataclass_type) if field.name in values}

    def list_input_files(self) -> list[Path]:
        """Every file that the shared options name."""
        values = self._context.params
        paths = [self.checkpoint or defaults.CHECKPOINT, *(path for path, _ in parse_lora_arguments(self.loras))]
        paths += [values.get(name) for name in ("font", "text_file", "background")] + [self._get_paper_path()]
        return [path for path in paths if path] + [mask for _, _, mask in values.get("edits", ())]

    def load_pipeline(self) -> "CalliPipeline":
        return load_pipeline(self.checkpoint, self.device, self.loras)

    def load_font(self) -> "FontFile | None":
        from ..references.font_file import FontFile

        return FontFile(self.font) if self.font else None

    def read_text(self) -> "CharIndex":
        """The text of the TEXT argument, of standard input if that is -, or of --text-file."""
        from ..text.char_index import CharIndex

        if (self.text is None) == (self.text_file is None):
            raise CalliError(translate("Give the text to write, or --text-file, but not both."))
        text = read_text_file(self.text_file) if self.text in (None, "-") else self.text
        return CharIndex.of(text, self.traditional, self.keep, self.invent, taiwan=self.taiwan)

    def _get_paper_path(self) -> Path | None:
        """A paper is a file if it ends in an extension; "rgba(0,0,0,0.5)" does not."""
        path = Path(self._context.params.get("paper") or "")
        return path if path.suffix[1:].isalnum() else None

    def create_output_options(self, **overrides: Any) -> OutputOptions:
        values = self.select_fields(OutputOptions)
        values["dpi"] = self.dpi or 0
        if paper_path := self._get_paper_path():
            from ..imaging.image_io import open_image

            values["paper"] = open_image(paper_path)
        return OutputOptions(**values | overrides, texture=InkSettings(**self.select_fields(InkSettings)))

    def create_layout_options(self, output: OutputOptions) -> LayoutOptions:
        values = {name: getattr(self, name) for name in LAYOUT_NAMES}
        if page := output.page:
            values |= {"page_size": page.size, "allow_page_rotation": not page.is_orientation_fixed}
        return LayoutOptions(**values)

    def create_trimmings(self) -> "Trimmings":
        from ..piece.compose import Trimmings

        return Trimmings(**self.select_fields(Trimmings))


def read_text_file(path: Path | None) -> str:
    """Decode a file, or standard input if `path` is None."""
    from ..text_decoding import decode_text

    name = str(path or translate("Standard input"))
    try:
        if path:
            with path.open("rb") as file:
                data = file.read(_MAX_TEXT_BYTES + 1)
        else:
            data = sys.stdin.buffer.read(_MAX_TEXT_BYTES + 1)
    except OSError as error:
        raise CalliError(translate("Cannot read {path}: {reason}.", path=name, reason=error.strerror)) from error
    if len(data) > _MAX_TEXT_BYTES:
        raise CalliError(
            translate("{name} is over the limit of {size} MB. Split it.", name=name, size=_MAX_TEXT_BYTES // 10**6)
        )
    return decode_text(data, name)

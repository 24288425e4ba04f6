"""The groups of options that several commands share."""

import click

from .. import defaults
from ..export.options import DPI, PRINT_BLEED
from ..messages import get_language, translate
from ..options import DIRECTIONS, FORMATS, PAPERS, SEAL_KINDS, list_choice_labels
from ..piece.settings import LAYOUT_SETTINGS, LayoutSetting
from .common import (
    FILE,
    Decorator,
    checkpoint_options,
    combine_options,
    create_setting_option,
    lora_option,
    seed_option,
)


def format_choices(choices: dict[str, str]) -> str:
    return ", ".join(list_choice_labels(choices))


def _create_layout_option(setting: LayoutSetting) -> Decorator:
    flag = f"--{setting.name.replace('_', '-')}"
    description = setting.help_zh if get_language() == "zh" else setting.help
    if setting.choices:
        description += f" [{format_choices(dict(setting.choices))}]"
    return click.option(
        flag, type=setting.type, is_flag=setting.type is bool or None, default=setting.default, help=description
    )


prompt_option = click.option(
    "--prompt", "-p", default="", help=translate('A script, a style or both: "楷书 颜真卿", "bold clerical script".')
)
model_options = combine_options(seed_option, lora_option, checkpoint_options)
text_file_option = click.option("--text-file", type=FILE, help=translate("Read the text from this file."))
conversion_options = combine_options(
    click.option("--traditional", is_flag=True, help=translate("Convert the text to traditional characters.")),
    click.option("--keep", default="", help=translate("Characters that must not be converted.")),
)
shape_options = combine_options(
    click.option("--taiwan", is_flag=True, help=translate("Use Taiwan's standard character shapes, as in 骨 and 過.")),
    click.option(
        "--invent", is_flag=True, help=translate("Let 草书 borrow the 楷书 form of a character that it lacks.")
    ),
)
reference_options = combine_options(
    click.option("--font", type=FILE, help=translate("Take the characters' strokes from this font file.")),
    click.option(
        "--exact-strokes",
        is_flag=True,
        help=translate("Keep every stroke of the standard form, rather than the style's own structure."),
    ),
)
sampling_options = combine_options(
    create_setting_option("--steps", defaults.STEPS, int),
    create_setting_option("--guidance", defaults.GUIDANCE),
    create_setting_option("--batch-size", defaults.BATCH, int),
)
writing_options = combine_options(
    model_options,
    conversion_options,
    shape_options,
    reference_options,
    create_setting_option("--structure", defaults.STRUCTURE),
    sampling_options,
)
direction_option = click.option(
    "--direction", default="columns", help=translate("How a page reads: {choices}.", choices=format_choices(DIRECTIONS))
)
composition_options = combine_options(
    click.option("--format", default="auto", help=f"{format_choices(FORMATS)}."),
    click.option("--keep-lines", is_flag=True, help=translate("Start a new column at each line break.")),
    click.option("--inscription", default="", help=translate("落款: a date, a place and a name, written smaller.")),
    click.option("--dedication", default="", help=translate("上款: whom the piece is for.")),
    click.option("--inscription-prompt", default="", help=translate("The inscription's style. The default is 行书.")),
    click.option("--title", default="", help=translate("横批, over a couplet.")),
    click.option("--seal", "seals", multiple=True, help=translate("The text of a name seal. Repeat for a second.")),
    click.option(
        "--first-seal",
        default="白文",
        help=translate("{choices}. The next seal is the other kind.", choices=format_choices(SEAL_KINDS)),
    ),
    click.option(
        "--leading-seal", default="", help=translate("引首章: the text of an oblong seal at the upper right.")
    ),
    *map(_create_layout_option, LAYOUT_SETTINGS),
)
dryness_option = click.option("--dryness", type=float, help=translate("From 0, solid ink, to 1, a very dry brush."))
ink_options = combine_options(
    click.option(
        "--paper",
        help=translate(
            "{choices}, a color or an image file. The default is rice, and for SVG and PDF transparent.",
            choices=format_choices(PAPERS),
        ),
    ),
    click.option("--ink", default="", help=translate("A color, such as gold, 红色 or #1a2b3c.")),
    dryness_option,
    click.option("--bleed", type=float, help=translate("Ink bleed: from 0, a crisp edge, to 1, very wet.")),
    click.option("--ink-tone", type=float, help=translate("From 0, the palest gray, to 1, the densest black.")),
)
print_options = combine_options(
    create_setting_option("--dpi", DPI, default=None, help=translate("Pixels per inch. The default is 300.")),
    create_setting_option("--print-bleed", PRINT_BLEED),
    click.option("--crop-marks", is_flag=True, help=translate("Mark the trimmed edges, outside the printer's bleed.")),
)
size_options = combine_options(
    click.option("--width", default=0, help=translate("Of the piece, in pixels. 0 follows from the height.")),
    click.option("--height", default=0, help=translate("Of the piece, in pixels. 0 follows from the width.")),
    click.option("--page-size", default="", help=translate('The printed size: A4, "A3 landscape", 90x55mm, 四尺对开.')),
    click.option("--sheet-size", default="", help=translate("For PDF: put several pages on each sheet of this size.")),
    print_options,
)
glyph_options = combine_options(
    click.option("--output", "-o", type=FILE, help=translate("The piece: PNG, JPEG, WebP, TIFF, SVG or PDF.")),
    click.option("--glyphs", "glyph_directory", type=FILE, help=translate("A directory for one PNG of each glyph.")),
    create_setting_option("--size", defaults.SIZE, int),
    click.option("--mask", type=FILE, help=translate("A PNG that is white where the piece has ink.")),
    click.option("--on", "background", type=FILE, help=translate("Write the piece on this image, in place of paper.")),
    click.option(
        "--at",
        "position",
        nargs=3,
        default=(0.95, 0.05, 0.5),
        metavar="X Y SIZE",
        help=translate("The piece's position and size on that image, each from 0 to 1."),
    ),
    click.option(
        "--redo",
        "redos",
        type=(str, int),
        multiple=True,
        metavar="WHICH SEED",
        help=translate('Write some glyphs again: --redo "2,5-7" 1.'),
    ),
    click.option(
        "--edit",
        "edits",
        type=(str, str, FILE),
        multiple=True,
        metavar="WHICH add|erase|move MASK",
        help=translate("Change the strokes under a mask's white, or under its paint if it is transparent."),
    ),
    click.option(
        "--shift",
        nargs=2,
        default=(0.0, 0.0),
        metavar="X Y",
        help=translate("How far a move goes, in glyph widths right and down."),
    ),
)
piece_options = combine_options(glyph_options, size_options, ink_options, composition_options)

"""Nodes that prepare what to write: typed text, joined parts, images and pages."""

from comfy_api.latest import io
from PIL import ImageOps
from torch import Tensor

from calli_model.errors import CalliError, add_error_context
from calli_model.messages import translate
from calli_model.options import ARRANGEMENTS, DIRECTIONS, THINNINGS

from . import panel, tensors
from . import schema_inputs as inputs
from .base import CalliNode, InputError, NodeResult, attribute_errors_to, create_schema
from .devices import create_progress_callback, track_progress

_CROP_SIZE = (256, 256)


class CalliCharIndex(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return create_schema(
            "CalliCharIndex",
            "CharIndex",
            "inputs",
            "Turn text into characters to write.",
            search_aliases=["calli text", "poem", "traditional Chinese", "文字", "诗", "繁体"],
            inputs=[
                inputs.create_text_input("春眠不觉晓"),
                inputs.create_traditional_input(),
                inputs.create_keep_input(),
                inputs.create_invent_input(),
                inputs.create_taiwan_input(),
            ],
            outputs=[inputs.Chars.Output("chars")],
        )

    @classmethod
    def run(cls, text: str, traditional: bool, keep: str, invent: bool, taiwan: bool) -> NodeResult:
        from calli_model.text.char_index import CharIndex

        with attribute_errors_to("text"):
            index = CharIndex.of(text, traditional, keep, invent, taiwan=taiwan)
        return NodeResult(index, warnings=index.warnings, ui={"calli_status": [index.text] if traditional else []})


class CalliJoinParts(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return create_schema(
            "CalliJoinParts",
            "Join Parts",
            "inputs",
            "Make a new character of two parts. Connect the text to CharIndex, or to another Join Parts.",
            search_aliases=["radical", "new character", "造字", "合体字", "偏旁"],
            inputs=[
                inputs.create_string_input("first", "The part on the left, above or outside.", "辶"),
                inputs.create_string_input("second", "The part on the right, below or inside.", "十"),
                inputs.create_choice_input("arrangement", ARRANGEMENTS, "The parts' relative positions."),
            ],
            outputs=[io.String.Output("text")],
        )

    @classmethod
    def run(cls, first: str, second: str, arrangement: str) -> NodeResult:
        from calli_model.text.ids_composition import build_ids

        with attribute_errors_to("first", "second"):
            return NodeResult(build_ids(first, second, arrangement))


class CalliSkeletonize(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return create_schema(
            "CalliSkeletonize",
            "Skeletonize",
            "inputs",
            "Clean an image of one character, and thin it to centerlines.",
            search_aliases=["calli sketch", "restyle", "骨架", "草图"],
            inputs=[
                io.Image.Input(
                    "image", tooltip="A sketch, photo or rubbing of one character, uncropped and uncleaned."
                ),
                io.Combo.Input(
                    "thinning",
                    options=list(THINNINGS),
                    tooltip="zhang-suen is the paper's method. It can lose dots and thin diagonals.",
                    advanced=True,
                ),
                inputs.create_mask_input(),
            ],
            outputs=[io.Image.Output("skeleton")],
        )

    @classmethod
    def run(cls, image: Tensor, thinning: str, mask: Tensor | None) -> NodeResult:
        from calli_model.skeleton.skeletonize import skeletonize

        skeletons = []
        with attribute_errors_to("image"):
            for number, each in enumerate(track_progress(tensors.unstack_images(image, mask)), 1):
                if mask is None and each.getbbox() is None:
                    message = translate(
                        "Image {number} is all black. If it is transparent, connect Load Image's MASK here.",
                        number=number,
                    )
                    raise InputError(message, "mask")
                with add_error_context(translate("Image {number}", number=number)):
                    skeletons.append(skeletonize(each, thinning))
        return NodeResult(tensors.stack_images(skeletons))


class CalliSplitPage(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return create_schema(
            "CalliSplitPage",
            "Split Page",
            "inputs",
            "Cut a page into characters in reading order, and label each with its character.",
            search_aliases=["segment characters", "scan", "rubbing", "切字", "碑帖", "拓片"],
            inputs=[
                io.Image.Input("image", tooltip="A photo or scan of one page."),
                inputs.create_string_input(
                    "text", "What the page says. If it is empty, the characters are recognized.", multiline=True
                ),
                inputs.create_choice_input("direction", DIRECTIONS, "Columns read from the right, rows from the left."),
                inputs.create_mask_input(),
            ],
            outputs=[
                io.Image.Output("characters"),
                io.Image.Output("preview", tooltip="The page with each character's number, label and confidence."),
                inputs.Page.Output("page"),
                io.String.Output("labels", tooltip="One for each character, with □ where none was accepted."),
            ],
        )

    @classmethod
    def run(cls, image: Tensor, text: str, direction: str, mask: Tensor | None) -> NodeResult:
        from calli_model.imaging.page_segmentation import split_page

        with attribute_errors_to("image"):
            if len(image) != 1:
                raise CalliError(translate("Split one page at a time, not a batch of {count}.", count=len(image)))
            (page_image,) = tensors.unstack_images(image, mask)
        with attribute_errors_to("image", "text"):
            page = split_page(page_image, text, direction, progress=create_progress_callback())
        preview = page.render_preview()
        return NodeResult(
            tensors.stack_images([ImageOps.pad(glyph, _CROP_SIZE, color=255) for glyph in page.glyphs]),
            tensors.stack_images([preview]),
            page,
            page.text,
            warnings=page.warnings,
            ui={"calli_status": [page.text], **panel.save_previews([preview])},
        )


NODES = [CalliCharIndex, CalliJoinParts, CalliSkeletonize, CalliSplitPage]

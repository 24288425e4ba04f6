"""The node that trains a LoRA."""

from itertools import chain, count
from typing import TYPE_CHECKING

from comfy_api.latest import io
from torch import Tensor

from calli_model.export.paths import sanitize_file_name
from calli_model.messages import translate
from calli_model.options import DIRECTIONS
from calli_model.prompt.vocabulary import SCRIPTS
from calli_model.serialization.atomic_write import reserve_unused_path

from . import model_paths, panel, tensors
from . import schema_inputs as inputs
from .base import CalliNode, InputError, NodeResult, attribute_errors_to, create_schema
from .devices import create_progress_callback

if TYPE_CHECKING:
    from calli_model.models.lora import Lora
    from calli_model.pipeline import CalliPipeline


def _save_lora(lora: "Lora") -> str:
    """Save in models/calli/loras as NAME.safetensors, or else NAME-2.safetensors and so on. Return the file name."""
    directory, stem = model_paths.get_default_directory(model_paths.LORAS), sanitize_file_name(lora.name)
    stems = chain([stem], (f"{stem}-{number}" for number in count(2)))
    with reserve_unused_path(directory / f"{each}.safetensors" for each in stems) as path:
        lora.save(path)
    return path.name


class CalliTrainLoRA(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        rank_tooltip = "The rank of the matrices. Raise it only for hundreds of samples."
        return create_schema(
            "CalliTrainLoRA",
            "Train Calli LoRA",
            "training",
            "Learn a style from five or more characters, and save it in models/calli/loras.",
            search_aliases=["my handwriting", "learn style", "训练", "笔迹", "手写"],
            is_output_node=True,
            inputs=[
                inputs.create_model_input(),
                inputs.create_string_input("name", "The word that will select this style in prompts.", "我的字"),
                io.Combo.Input("script", options=list(SCRIPTS), tooltip="The samples' script."),
                inputs.create_string_input("text", "The samples' characters. If it is empty, they are recognized."),
                inputs.create_string_input(
                    "samples", "Replaces images: a page scan, directory, zip or font in ComfyUI's input directory."
                ),
                io.Int.Input(
                    "steps", default=0, min=0, max=100_000, tooltip="0 suits the number of samples.", advanced=True
                ),
                io.Int.Input("rank", default=4, min=1, max=64, tooltip=rank_tooltip, advanced=True),
                inputs.create_seed_input("Selects the training's randomness."),
                io.Image.Input(
                    "images", optional=True, tooltip="Characters, as Split Page gives them, or whole pages."
                ),
                inputs.create_mask_input(),
                inputs.create_choice_input(
                    "direction", DIRECTIONS, "The reading order of whole pages.", optional=True, advanced=True
                ),
            ],
            outputs=[
                inputs.Model.Output("model", tooltip="With the new LoRA loaded."),
                io.Image.Output("sheet", tooltip="The samples, and other characters before and after."),
                io.String.Output("report", tooltip="The file's name, and any warnings."),
            ],
        )

    @classmethod
    def fingerprint_inputs(cls, samples: str | None = None, **_: object) -> str:
        return model_paths.fingerprint_input_path(samples)

    @classmethod
    def run(
        cls,
        model: "CalliPipeline",
        name: str,
        script: str,
        text: str,
        samples: str,
        images: Tensor | None,
        mask: Tensor | None,
        direction: str,
        **training_options: int,
    ) -> NodeResult:
        from calli_model.prompt.parser import check_style_name

        from ..training.lora.samples import create_samples, load_samples
        from ..training.lora.workflow import create_lora

        if (images is None) == (not samples.strip()):
            raise InputError(translate("Use exactly one of these inputs."), "images", "samples")
        with attribute_errors_to("name"):
            check_style_name(name)
        update_progress = create_progress_callback()
        with attribute_errors_to("samples" if images is None else "images", "text"):
            sample_set = (
                load_samples(model_paths.resolve_input_path(samples), text, direction, script, progress=update_progress)
                if images is None
                else create_samples(
                    tensors.unstack_images(images, mask), text, direction, script, progress=update_progress
                )
            )
        preview = panel.save_previews([sample_set.render_preview()])
        panel.show_while_running({"calli_warnings": list(sample_set.warnings), **preview})

        result = create_lora(model, sample_set.samples, name, script, progress=update_progress, **training_options)
        file_name = _save_lora(result.lora)
        status = translate("Saved {name} in models/calli/loras.", name=file_name)
        warnings = [*sample_set.warnings, *result.warnings]
        return NodeResult(
            model.with_lora(result.lora),
            tensors.stack_images([result.comparison_sheet]),
            "\n".join([status, *warnings]),
            warnings=warnings,
            ui={"calli_status": [status], "calli_saved_loras": [file_name], **preview},
        )


NODES = [CalliTrainLoRA]

"""Nodes that load checkpoints, LoRAs and fonts."""

from typing import TYPE_CHECKING

from comfy_api.latest import io

from calli_model import defaults

from . import model_paths
from . import schema_inputs as inputs
from .base import CalliNode, NodeResult, attribute_errors_to, create_schema
from .devices import load_pipeline
from .model_paths import CHECKPOINTS, FONTS, LORAS

if TYPE_CHECKING:
    from calli_model.pipeline import CalliPipeline


def _create_file_input(name: str, key: str, tooltip: str) -> io.Input:
    return io.Combo.Input(name, options=model_paths.list_model_names(key), tooltip=tooltip)


class CalliCheckpointLoader(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return create_schema(
            "CalliCheckpointLoader",
            "CalliCheckpointLoader",
            "loaders",
            "Load a Calli model. One is bundled.",
            search_aliases=["calligraphy model", "书法模型"],
            inputs=[_create_file_input("checkpoint", CHECKPOINTS, "Your own go in models/calli/checkpoints.")],
            outputs=[inputs.Model.Output("model")],
        )

    @classmethod
    def fingerprint_inputs(cls, checkpoint: str | None = None) -> str:
        return model_paths.fingerprint_model(CHECKPOINTS, checkpoint)

    @classmethod
    def run(cls, checkpoint: str) -> NodeResult:
        with attribute_errors_to("checkpoint"):
            return NodeResult(load_pipeline(model_paths.get_model_path(CHECKPOINTS, checkpoint)))


class CalliLoRALoader(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return create_schema(
            "CalliLoRALoader",
            "CalliLoRALoader",
            "loaders",
            "Add a trained style. It writes unless the prompt names another calligrapher. Chain to blend several.",
            search_aliases=["handwriting", "笔迹"],
            inputs=[
                inputs.create_model_input(),
                _create_file_input("lora", LORAS, "Your own go in models/calli/loras."),
                inputs.create_float_input("strength", defaults.STRENGTH),
            ],
            outputs=[inputs.Model.Output("model")],
        )

    @classmethod
    def fingerprint_inputs(cls, lora: str | None = None, **_: object) -> str:
        return model_paths.fingerprint_model(LORAS, lora)

    @classmethod
    def run(cls, model: "CalliPipeline", lora: str, strength: float) -> NodeResult:
        with attribute_errors_to("lora"):
            pipe = model.with_lora(model_paths.get_model_path(LORAS, lora), strength)
        loaded_lora, _ = pipe.loras[-1]
        return NodeResult(pipe, ui={"calli_status": [f"{loaded_lora.script} {loaded_lora.name}"]})


class CalliFontLoader(CalliNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return create_schema(
            "CalliFontLoader",
            "Load Font Forms",
            "loaders",
            "Take the forms of typed text from your own font.",
            search_aliases=["ttf", "字体"],
            inputs=[_create_file_input("font", FONTS, "A TTF, OTF or WOFF file in models/calli/fonts.")],
            outputs=[inputs.Font.Output("font")],
        )

    @classmethod
    def fingerprint_inputs(cls, font: str | None = None) -> str:
        return model_paths.fingerprint_model(FONTS, font)

    @classmethod
    def run(cls, font: str) -> NodeResult:
        from calli_model.references.font_file import FontFile

        with attribute_errors_to("font"):
            return NodeResult(FontFile(model_paths.get_model_path(FONTS, font)))


NODES = [CalliCheckpointLoader, CalliLoRALoader, CalliFontLoader]

"""Calli's ComfyUI nodes. They register without diffusers, transformers or OpenCV, which load when a node first runs."""

from comfy_api.latest import ComfyExtension, io

from . import (
    composition,
    documents,
    editing,
    generation,
    inputs,
    loaders,
    lora_training,
    model_paths,
    rendering,
    routes,
    saving,
    style,
    write,
)

_MODULES = (
    write,
    style,
    loaders,
    inputs,
    generation,
    editing,
    composition,
    documents,
    rendering,
    saving,
    lora_training,
)
NODES: list[type[io.ComfyNode]] = [node for module in _MODULES for node in module.NODES]


class CalliExtension(ComfyExtension):
    async def on_load(self) -> None:
        model_paths.register_directories()
        model_paths.copy_example_images()
        routes.register_routes(NODES)

    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        return NODES

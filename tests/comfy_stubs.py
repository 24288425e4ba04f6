"""Stubs of the ComfyUI modules that the nodes import. The slow tests run the same nodes on a real server."""

from enum import Enum
from pathlib import Path
from types import SimpleNamespace

import torch
from aiohttp import web


class LockedClass(type):
    def __setattr__(cls, name, value):
        raise AttributeError("ComfyUI locks node classes.")


class InterruptProcessingException(BaseException):
    pass


def create_io_type(io_type):
    def create_port(id, **options):
        if "options" in options:
            options.setdefault("default", next(iter(options["options"]), None))
        defaults = {"optional": False, "tooltip": None, "is_output_list": False, "control_after_generate": None}
        return SimpleNamespace(id=id, io_type=io_type, **defaults | options)

    return SimpleNamespace(Input=create_port, Output=create_port, Type=list)


def create_comfy_api():
    io_types = ("Int", "Float", "String", "Boolean", "Combo", "Image", "Mask", "SVG")
    io = SimpleNamespace(
        ComfyNode=LockedClass("ComfyNode", (), {}),
        Schema=lambda **fields: SimpleNamespace(**{"outputs": [], "is_output_node": False} | fields),
        NodeOutput=lambda *values, ui: SimpleNamespace(values=values, ui=ui),
        ControlAfterGenerate=SimpleNamespace(fixed="fixed"),
        Custom=create_io_type,
        Input=object,
        Output=object,
        **{name: create_io_type(name.upper()) for name in io_types},
    )
    ui = SimpleNamespace(PreviewImage=lambda images: SimpleNamespace(as_dict=lambda: {"images": list(images)}))
    return SimpleNamespace(io=io, ui=ui, ComfyExtension=object)


def create_model_management():
    def check_interrupt():
        if management.is_interrupted:
            raise InterruptProcessingException

    vram_states = Enum("VRAMState", "NO_VRAM NORMAL_VRAM")
    management = SimpleNamespace(
        is_interrupted=False,
        throw_exception_if_processing_interrupted=check_interrupt,
        VRAMState=vram_states,
        vram_state=vram_states.NORMAL_VRAM,
        load_models_gpu=lambda *_, **__: None,
        should_use_fp16=lambda device: device.type != "cpu",
    )
    for name in ("get_torch_device", "unet_offload_device", "intermediate_device"):
        setattr(management, name, lambda: torch.device("cpu"))
    return management


def create_folder_paths(base_directory):
    search_paths = {}

    def get_full_path(key, name):
        return next((str(path) for each in search_paths[key][0] if (path := Path(each, name)).exists()), None)

    return SimpleNamespace(
        models_dir=str(base_directory / "models"),
        folder_names_and_paths=search_paths,
        add_model_folder_path=lambda key, path: search_paths.setdefault(key, ([], set()))[0].append(path),
        get_filename_list=lambda key: [path.name for each in search_paths[key][0] for path in Path(each).glob("*")],
        get_full_path=get_full_path,
        get_input_directory=lambda: str(base_directory / "input"),
        get_output_directory=lambda: str(base_directory / "output"),
        get_user_directory=lambda: str(base_directory / "user"),
    )


def create_modules(base_directory):
    """Return the stubs by module name, for a ComfyUI that keeps its files in `base_directory`.

    `comfy.utils.updates` records progress updates, and `server.messages` the messages sent to the client.
    """
    updates, messages = [], []
    comfy = SimpleNamespace(
        model_management=create_model_management(),
        model_patcher=SimpleNamespace(ModelPatcher=lambda network, load_device, _: (network, load_device)),
        utils=SimpleNamespace(
            updates=updates,
            ProgressBar=lambda _: SimpleNamespace(update_absolute=lambda *update: updates.append(update)),
        ),
        cli_args=SimpleNamespace(
            args=SimpleNamespace(preview_method="none", preview_size=512),
            LatentPreviewMethod=SimpleNamespace(NoPreviews="none"),
        ),
    )
    server = SimpleNamespace(
        client_id="client", routes=web.RouteTableDef(), send_sync=lambda _, data, __: messages.append(data)
    )
    context = SimpleNamespace(node_id="1", prompt_id="prompt")
    return {
        "comfy": comfy,
        **{f"comfy.{name}": module for name, module in vars(comfy).items()},
        "comfy_api": SimpleNamespace(),
        "comfy_api.latest": create_comfy_api(),
        "comfy_execution": SimpleNamespace(),
        "comfy_execution.utils": SimpleNamespace(get_executing_context=lambda: context),
        "folder_paths": create_folder_paths(base_directory),
        "server": SimpleNamespace(PromptServer=SimpleNamespace(instance=server), messages=messages),
    }

"""The `ui` entries of a node's result. web/panel.js displays those whose keys start with calli_."""

import base64
from collections.abc import Iterable, Sequence
from io import BytesIO
from pathlib import Path
from typing import Any

import folder_paths
from comfy_api.latest import ui
from comfy_execution.utils import get_executing_context
from PIL import Image
from server import PromptServer

from . import tensors

MAX_THUMBNAIL_COUNT = 1000
_MAX_PREVIEW_COUNT = 32
_PREVIEW_SIZE = (2048, 2048)


def encode_thumbnails(images: Sequence[Image.Image], size: int) -> list[str]:
    """Return data URLs of the first `MAX_THUMBNAIL_COUNT` square images, at `size` pixels on a side."""
    urls = []
    for image in images[:MAX_THUMBNAIL_COUNT]:
        image.resize((size, size), Image.Resampling.LANCZOS).save(buffer := BytesIO(), "WEBP")
        urls.append(f"data:image/webp;base64,{base64.b64encode(buffer.getvalue()).decode()}")
    return urls


def describe_files(paths: Iterable[Path]) -> dict[str, Any]:
    """Return download links to files in ComfyUI's output directory."""
    output_directory = folder_paths.get_output_directory()
    subdirectories = {path: path.parent.relative_to(output_directory).as_posix() for path in paths}
    return {"files": [{"filename": p.name, "subfolder": name, "type": "output"} for p, name in subdirectories.items()]}


def save_previews(images: Sequence[Image.Image]) -> dict[str, Any]:
    """Save reduced copies of the first images in ComfyUI's temporary directory, to be shown on the node."""
    results = []
    for image in images[:_MAX_PREVIEW_COUNT]:
        (preview := image.copy()).thumbnail(_PREVIEW_SIZE)
        results += ui.PreviewImage(tensors.stack_images([preview])).as_dict()["images"]
    return {"images": results}


def show_while_running(entries: dict[str, Any]) -> None:
    """Show `ui` entries on the running node before it finishes."""
    context, server = get_executing_context(), PromptServer.instance
    if context and server.client_id:
        message = {"node": context.node_id, "prompt_id": context.prompt_id, "output": entries}
        server.send_sync("executed", message, server.client_id)

"""ComfyUI's side of running a model: device, precision, memory, progress, previews and cancellation."""

from collections.abc import Callable, Iterable, Iterator, Sized
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import comfy.model_management
import comfy.model_patcher
import comfy.utils
import torch
from comfy.cli_args import LatentPreviewMethod, args
from PIL import Image

from calli_model import defaults

if TYPE_CHECKING:
    from calli_model.pipeline import CalliPipeline

_ACTIVATION_ELEMENTS_PER_GLYPH = 2 * 2**20  # the measured peak of live tensors while sampling is 1.7 million

current_batch_size = ContextVar("batch_size", default=int(defaults.BATCH.default))


class NetworkLoader:
    """Moves a pipeline's networks to `device` through ComfyUI, which may offload them again between calls."""

    def __init__(self, device: torch.device, dtype: torch.dtype) -> None:
        self._device, self._dtype = device, dtype
        self._patchers: dict[torch.nn.Module, comfy.model_patcher.ModelPatcher] = {}

    def __call__(self, network: torch.nn.Module) -> None:
        if network not in self._patchers:
            offload_device = comfy.model_management.unet_offload_device()
            self._patchers[network] = comfy.model_patcher.ModelPatcher(network, self._device, offload_device)
        activation_bytes = current_batch_size.get() * _ACTIVATION_ELEMENTS_PER_GLYPH * self._dtype.itemsize
        # Only comfy.ops layers can be offloaded in part.
        comfy.model_management.load_models_gpu(
            [self._patchers[network]], memory_required=activation_bytes, force_full_load=True
        )


def load_pipeline(checkpoint_path: Path) -> "CalliPipeline":
    """Load a checkpoint for ComfyUI's device, in half precision where ComfyUI would use it."""
    from calli_model.devices import get_inference_dtype
    from calli_model.pipeline import CalliPipeline

    management = comfy.model_management
    # With --novram, ComfyUI leaves ordinary torch layers on the CPU.
    device = (
        torch.device("cpu") if management.vram_state == management.VRAMState.NO_VRAM else management.get_torch_device()
    )
    dtype = get_inference_dtype(device) if device.type == "cpu" or management.should_use_fp16(device) else torch.float32
    return CalliPipeline.load(checkpoint_path, device, dtype=dtype, load_to_device=NetworkLoader(device, dtype))


@cache
def load_bundled_pipeline() -> "CalliPipeline":
    """Return the pipeline of nodes that have no model connected. ComfyUI can still unload it from the GPU."""
    return load_pipeline(defaults.CHECKPOINT)


def create_progress_callback() -> Callable[..., None]:
    """Return `callback(done, total, logits=None)`, which updates the node's progress bar and raises on cancellation.

    The (H, W) `logits`, positive on ink, are shown as a preview unless the user has turned previews off.
    """
    progress_bar = comfy.utils.ProgressBar(1)

    def update_progress(done: int, total: int, logits: torch.Tensor | None = None) -> None:
        comfy.model_management.throw_exception_if_processing_interrupted()
        preview = None
        if logits is not None and args.preview_method != LatentPreviewMethod.NoPreviews:
            pixels = (255 * (-logits.float()).sigmoid()).byte().cpu().numpy()
            preview = ("PNG", Image.fromarray(pixels), args.preview_size)
        progress_bar.update_absolute(done, total, preview)

    return update_progress


def track_progress[Item](items: Iterable[Item], total: int | None = None) -> Iterator[Item]:
    """Iterate with a progress bar and cancellation. `total` is required if `items` has no length."""
    update_progress = create_progress_callback()
    total = len(items) if isinstance(items, Sized) else total
    update_progress(0, total)
    for done, item in enumerate(items, 1):
        yield item
        update_progress(done, total)

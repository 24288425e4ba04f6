"""Select the device and the precision in which the networks run."""

import torch
from torch import nn

from .errors import CalliError
from .messages import translate


def select_device(name: str | torch.device | None = None) -> torch.device:
    """Return the named device, or else the fastest one present."""
    if name is None:
        return torch.device(
            "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        )
    try:
        return torch.empty(0, device=name).device
    except (RuntimeError, AssertionError, ImportError) as error:
        raise CalliError(
            translate("PyTorch cannot use the device {name!r} here. Choose cpu.", name=str(name))
        ) from error


def get_module_device(module: nn.Module) -> torch.device:
    """Return the device that holds the weights now. Inputs go there, as a host may have offloaded the module."""
    return next(module.parameters()).device


def has_fast_bf16(device: torch.device) -> bool:
    """Whether bf16 is native. Emulated bf16 is several times slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def get_inference_dtype(device: torch.device) -> torch.dtype:
    """Return the U-Nets' dtype: fp16 on a GPU, and on a CPU bf16 if it is native, else float32."""
    if device.type != "cpu":
        return torch.float16
    return torch.bfloat16 if has_fast_bf16(device) else torch.float32

"""Muon (Jordan et al., 2024), scaled to share AdamW's learning rate (Liu et al., 2025).

PyTorch's own Muon takes only two-dimensional parameters, and most of Calli's are convolution kernels.
"""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.optim import AdamW, Optimizer

from calli_model.devices import has_fast_bf16

_MOMENTUM = 0.95
# A parameter whose name contains one of these is an embedding, or a first or last layer, which Muon does not suit.
_ADAMW_NAME_PARTS = ("embeddings", "table", "characters", "conv_in", "conv_out", "head")


def _orthogonalize(matrices: Tensor) -> Tensor:
    """Apply five Newton-Schulz iterations to (N, rows, columns) matrices."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalize(matrices.mT).mT
    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    x = x.bfloat16() if has_fast_bf16(x.device) else x
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.7750, alpha=2.0315), x, beta=3.4445)
    return x


class Muon(Optimizer):
    """The learning rate may be a device tensor, so that a CUDA graph can capture a step."""

    def __init__(self, parameters: Iterable[nn.Parameter], learning_rate: float, weight_decay: float) -> None:
        super().__init__([{"params": parameters}], {"lr": learning_rate, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        by_shape = defaultdict(list)
        for parameter in group["params"]:
            if parameter.grad is None:
                continue
            state = self.state[parameter]
            if not state:
                state["momentum"] = torch.zeros_like(parameter)
            direction = parameter.grad.lerp(state["momentum"].lerp_(parameter.grad, 1 - _MOMENTUM), _MOMENTUM)
            # Convolutions are stored channels-last, so flattening in that order copies nothing.
            by_shape[parameter.shape].append((parameter.movedim(1, -1), direction.movedim(1, -1).flatten(1)))
        decay = 1 - group["lr"] * group["weight_decay"]
        for pairs in by_shape.values():
            updates = _orthogonalize(torch.stack([direction for _, direction in pairs])).float()
            updates *= 0.2 * max(updates.shape[1:]) ** 0.5 * group["lr"]
            for (parameter, _), update in zip(pairs, updates, strict=True):
                parameter.mul_(decay).sub_(update.reshape(parameter.shape))


def create_optimizers(network: nn.Module, learning_rate: float, weight_decay: float = 0.05) -> list[Optimizer]:
    """Return Muon, with `weight_decay`, for the hidden matrices, and AdamW, without it, for all other parameters."""
    matrices: list[nn.Parameter] = []
    others: list[nn.Parameter] = []
    for name, parameter in network.named_parameters():
        if parameter.requires_grad:
            is_hidden = parameter.ndim > 1 and not any(part in name for part in _ADAMW_NAME_PARTS)
            (matrices if is_hidden else others).append(parameter)
    adamw = AdamW([{"params": others}], learning_rate, betas=(0.9, 0.99), weight_decay=0.0, fused=True)
    return [Muon(matrices, learning_rate, weight_decay), adamw]

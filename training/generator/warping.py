"""Random image warps on the device. A warp is a (B, 2, 17, 17) grid of source coordinates, from -1 to 1."""

import torch
from torch import Tensor
from torch.nn import functional

_GRID_SIZE = 17


def create_identity_grid(device: torch.device) -> Tensor:
    axis = torch.linspace(-1, 1, _GRID_SIZE, device=device)
    return torch.stack(torch.meshgrid(axis, axis, indexing="xy"))[None]


def sample_smooth_field(count: int, resolution: int, device: torch.device) -> Tensor:
    """Return displacements of about unit variance, interpolated from `resolution` x `resolution` random values."""
    values = torch.randn(count, 2, resolution, resolution, device=device)
    return functional.interpolate(values, size=_GRID_SIZE, mode="bicubic", align_corners=True)


def sample_axis_noise(count: int, device: torch.device) -> Tensor:
    """Return (count, 2, 1, 1) standard normal values: one per image and axis."""
    return torch.randn(count, 2, 1, 1, device=device)


def warp_images(images: Tensor, grid: Tensor) -> Tensor:
    """Resample square (B, C, S, S) `images`. Outside them the value is 0."""
    dense = functional.interpolate(grid, size=images.shape[-1], mode="bilinear", align_corners=True)
    return functional.grid_sample(images, dense.permute(0, 2, 3, 1), align_corners=True)

"""The noise schedules, which training and sampling share. In a clean image, ink is 1 and the background -1."""

from typing import TYPE_CHECKING

from torch import Tensor

if TYPE_CHECKING:
    from diffusers import UniPCMultistepScheduler

TIMESTEP_COUNT = 1000


def create_flow_scheduler(shift: float) -> "UniPCMultistepScheduler":
    """A larger `shift` spends more steps at high noise. A scheduler is stateful, so each batch needs its own."""
    from diffusers import UniPCMultistepScheduler

    return UniPCMultistepScheduler(
        TIMESTEP_COUNT, prediction_type="flow_prediction", use_flow_sigmas=True, flow_shift=shift
    )


def create_ddpm_scheduler() -> "UniPCMultistepScheduler":
    """The paper's linear beta schedule, for noise prediction."""
    from diffusers import UniPCMultistepScheduler

    return UniPCMultistepScheduler(TIMESTEP_COUNT, thresholding=True)


def add_flow_noise(clean: Tensor, noise: Tensor, sigmas: Tensor) -> Tensor:
    """Interpolate (B, 1, size, size) images toward `noise`, by (B,) `sigmas` from 0 to 1."""
    return clean.lerp(noise, sigmas.view(-1, 1, 1, 1))

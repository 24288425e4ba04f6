"""UniPC sampling loops. The scheduler stays on the CPU in float32: MPS lacks its solver, and fp16 is too coarse."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from .logit_constraints import LogitConstraints
from .noise_schedule import create_ddpm_scheduler, create_flow_scheduler

if TYPE_CHECKING:
    from ..models.ink_model import UNetConditioning

# Called after each step with the fraction of the steps done and the (B, 1, size, size) logits.
type StepCallback = Callable[[float, Tensor], None]
type Network = Callable[[Tensor, Tensor, "UNetConditioning"], Tensor]

# The fractions of the steps between which guidance applies. Earlier it mostly thickens strokes; later it frays edges.
GUIDANCE_INTERVAL = 0.25, 0.75
_DISTINCT_STYLE_DIFFERENCE = 0.12  # the fraction of a glyph's ink that a clearly different style moves
_PIXELS_TO_LOGITS = 8.0


def compute_adaptive_guidance_weight(conditional: Tensor, unconditional: Tensor) -> Tensor:
    """Logits -> (B, 1, 1, 1) weights from 0 to 1. Guidance would exaggerate a style that is distinct already."""
    ink = conditional.sigmoid()
    changed = (ink - unconditional.sigmoid()).abs().sum((1, 2, 3), keepdim=True)
    difference = changed / (ink.sum((1, 2, 3), keepdim=True) + 1)
    return (_DISTINCT_STYLE_DIFFERENCE / (difference + 1e-6)).clamp(max=1) ** 2


class GuidedDenoiser:
    """Classifier-free guidance for one batch. Takes and returns CPU tensors, wherever the network runs."""

    def __init__(
        self,
        network: Network,
        conditionings: Sequence["UNetConditioning"],
        guidance: float = 1.0,
        interval: tuple[float, float] = GUIDANCE_INTERVAL,
    ) -> None:
        """`conditionings` are the conditional one and, for guidance, the unconditional one."""
        self._network, self._guidance, self._interval = network, guidance, interval
        self._conditional = conditionings[0]
        # Both branches go through one call: for a single glyph, most of a call's time is overhead.
        self._concatenated = type(self._conditional)(*map(torch.cat, zip(*conditionings, strict=True)))
        self._weight: Tensor | float | None = None

    def denoise(self, noisy: Tensor, timestep: Tensor, progress: float, is_adaptive: bool = False) -> Tensor:
        """Return the network's guided output. `progress` is the fraction of the steps done."""
        is_guided = self._interval[0] <= progress < self._interval[1]
        conditioning = self._concatenated if is_guided else self._conditional
        device = conditioning.style.device
        images = noisy.repeat(len(conditioning.style) // len(noisy), 1, 1, 1).to(device)
        output, *unconditional = self._network(images, timestep.to(device), conditioning).cpu().split(len(noisy))
        if not unconditional:
            return output
        if self._weight is None:  # measured once: as the noise falls, both branches follow the image and converge
            self._weight = compute_adaptive_guidance_weight(output, *unconditional) if is_adaptive else 1.0
        return output + (output - unconditional[0]) * (self._guidance - 1) * self._weight


@torch.no_grad()
def sample_flow(
    denoiser: GuidedDenoiser,
    noise: Tensor,
    steps: int,
    shift: float,
    constraints: LogitConstraints,
    on_step: StepCallback | None = None,
) -> Tensor:
    """(B, 1, size, size) noise -> logits of the ink, for a network that predicts the clean image's logits."""
    scheduler = create_flow_scheduler(shift)
    scheduler.set_timesteps(steps)
    image = logits = noise
    for step, (timestep, sigma) in enumerate(zip(scheduler.timesteps, scheduler.sigmas, strict=False)):
        progress = (step + 0.5) / steps
        logits = denoiser.denoise(image, timestep, progress, is_adaptive=True)
        logits = constraints.clamp_logits(logits, penalize_width=progress < GUIDANCE_INTERVAL[1])
        image = scheduler.step((image - torch.tanh(logits / 2)) / sigma, timestep, image).prev_sample
        if on_step:
            on_step((step + 1) / steps, logits)
    return constraints.remove_artifacts(logits)


@torch.no_grad()
def sample_ddpm(denoiser: GuidedDenoiser, noise: Tensor, steps: int, on_step: StepCallback | None = None) -> Tensor:
    """(B, 1, size, size) noise -> logits of the ink, for a network that predicts the noise."""
    scheduler = create_ddpm_scheduler()
    scheduler.set_timesteps(steps)
    image = noise
    for step, timestep in enumerate(scheduler.timesteps):
        image = scheduler.step(denoiser.denoise(image, timestep, (step + 0.5) / steps), timestep, image).prev_sample
        if on_step:
            on_step((step + 1) / steps, image * _PIXELS_TO_LOGITS)
    return image * _PIXELS_TO_LOGITS

"""The one training loop. It runs any `TrainingTask` on one device, or on several through `accelerate launch`."""

import math
import time
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import torch
from accelerate import Accelerator
from accelerate.utils import send_to_device
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils.data import DataLoader, Dataset
from tqdm import tqdm

from calli_model.devices import has_fast_bf16, select_device
from calli_model.errors import CalliError
from calli_model.messages import translate

from .cuda_graph import GraphedStep
from .task import BatchSampler, TrainingTask
from .training_state import TrainingProgress, TrainingState

_GPU_SYNC_INTERVAL = 20  # steps between reads of the loss and the clock, which wait for the device


@dataclass(frozen=True, kw_only=True)
class LoopSettings:
    sample_count: int  # the run's length over all processes, which sets the learning-rate schedule
    batch_size: int = 32  # per process
    learning_rate: float = 1.5e-3  # at its peak
    warmup_steps: int = 150
    decay_fraction: float = 0.35  # the last part of the run, in which the learning rate falls linearly to 0
    ema_decay: float = 0.999  # 0 keeps no average
    minutes: float = math.inf  # save and stop after this long; calling again continues the run
    decay_by_time: bool = False  # `minutes` is the whole run's length instead, and the schedule ends within it
    save_every: int = 500  # steps
    seed: int = 0
    worker_count: int = 0  # data-loading processes
    compile: bool = False
    cuda_graph: bool = False  # needs one CUDA process and batches of constant shape

    def get_completed_fraction(self, progress: TrainingProgress) -> float:
        by_time = progress.seconds / max(60 * self.minutes, 1e-9) if self.decay_by_time else 0.0
        return max(progress.samples / self.sample_count, by_time)

    def get_learning_rate_factor(self, progress: TrainingProgress) -> float:
        """Warm up, hold, then decay. diffusers' schedules count steps, and this one may follow the clock."""
        remaining = 1 - self.get_completed_fraction(progress)
        return min((progress.step + 1) / self.warmup_steps, 1.0, remaining / self.decay_fraction)


def create_accelerator() -> Accelerator:
    """Join the launch's processes. Its `device` is the one that `run_training` uses by default."""
    return Accelerator(cpu=select_device().type == "cpu")


def autocast(device: torch.device) -> torch.autocast:
    """Return a context that computes in bf16 where that is native."""
    return torch.autocast(device.type, torch.bfloat16, has_fast_bf16(device), cache_enabled=False)


class _SeededBatches(Dataset[tuple[int, Any]]):
    """Maps a step to a seed for torch and a batch."""

    def __init__(self, sampler: BatchSampler, batch_size: int, seeds: Sequence[int]) -> None:
        self._sampler, self._batch_size, self._seeds = sampler, batch_size, seeds

    def __getitem__(self, step: int) -> tuple[int, Any]:
        rng = np.random.default_rng([*self._seeds, step])
        return int(rng.integers(2**63)), self._sampler(self._batch_size, rng)


class _LossModule(nn.Module):
    """Makes a whole step one forward call, as DistributedDataParallel requires."""

    def __init__(self, task: TrainingTask) -> None:
        super().__init__()
        self.task, self.network = task, task.network

    def forward(self, batch: Any) -> dict[str, Tensor]:
        losses = self.task.compute_loss(batch)
        return losses if isinstance(losses, dict) else {"training loss": losses}


class _Trainer:
    def __init__(
        self, task: TrainingTask, settings: LoopSettings, state_path: Path | None, device: torch.device | None
    ) -> None:
        self.task, self.settings, self.state_path = task, settings, state_path
        # accelerate's state is global, so a caller that names a device, such as ComfyUI, is left without it.
        self.accelerator = None if device else create_accelerator()
        self.device: torch.device = device or create_accelerator().device
        self.process_index = self.accelerator.process_index if self.accelerator else 0
        self.process_count = self.accelerator.num_processes if self.accelerator else 1
        if settings.cuda_graph and (self.device.type != "cuda" or self.process_count > 1):
            raise CalliError(translate("A CUDA graph needs a single process on a CUDA device. Train without it."))

        nn.Module.to(task.network, self.device, memory_format=torch.channels_last).train()  # type: ignore[call-overload]
        optimizers = task.create_optimizers(settings.learning_rate)
        self.peak_rates = [(group, group["lr"]) for optimizer in optimizers for group in optimizer.param_groups]
        self.state = TrainingState(task.network, optimizers, settings.ema_decay)
        if state_path and state_path.exists():
            self.state.load(state_path)
        if settings.compile:
            task.compile()
        self.loss_module = self.accelerator.prepare(_LossModule(task)) if self.accelerator else _LossModule(task)
        self.loss_sums: dict[str, Tensor] = {}  # since the last save, on the device
        self.saved_step = self.state.progress.step

    def run(self, on_progress: Callable[[int, int], None]) -> None:
        settings, progress = self.settings, self.state.progress
        is_cpu = self.device.type == "cpu"
        seeds = [settings.seed, self.task.seed_offset, self.process_index]
        loader = DataLoader(
            _SeededBatches(self.task.get_batch_sampler(), settings.batch_size, seeds),
            batch_size=None,
            sampler=count(progress.step),
            num_workers=settings.worker_count,
            pin_memory=self.device.type == "cuda",
        )
        step = GraphedStep(self._step, self.state.optimizers, self.device) if settings.cuda_graph else self._step
        seed_generator = torch.default_generator if is_cpu else torch.get_device_module(self.device)
        start_time, earlier_seconds = time.monotonic(), progress.seconds
        for seed, batch in loader if settings.get_completed_fraction(progress) < 1 else ():
            seed_generator.manual_seed(seed)
            self._set_learning_rates(settings.get_learning_rate_factor(progress))
            step(send_to_device(batch, self.device, non_blocking=self.device.type == "cuda"))
            self.state.update_ema()
            progress.step += 1
            progress.samples += settings.batch_size * self.process_count
            on_progress(min(progress.samples, settings.sample_count), settings.sample_count)

            is_save_due = progress.step % settings.save_every == 0 or progress.samples >= settings.sample_count
            if is_cpu or is_save_due or progress.step % _GPU_SYNC_INTERVAL == 0:
                elapsed = self._synchronize(start_time)
                progress.seconds = earlier_seconds + elapsed
                is_complete = settings.get_completed_fraction(progress) >= 1
                is_stopping = is_complete or elapsed >= 60 * settings.minutes
                if is_save_due or is_stopping:
                    self._save(is_complete)
                if is_stopping:
                    break
        if self.accelerator:
            self.accelerator.wait_for_everyone()

    def _set_learning_rates(self, factor: float) -> None:
        for group, peak_rate in self.peak_rates:
            if isinstance(group["lr"], Tensor):
                group["lr"].fill_(peak_rate * factor)
            else:
                group["lr"] = peak_rate * factor

    def _step(self, batch: Any) -> None:
        self.loss_module.zero_grad()
        with torch.no_grad():
            batch = self.task.prepare_batch(batch)
        # On so few tokens, the backward pass of the CPU's fused attention is slower than plain matrix products.
        with autocast(self.device), sdpa_kernel(SDPBackend.MATH) if self.device.type == "cpu" else nullcontext():
            losses = self.loss_module(batch)
        torch.stack(list(losses.values())).sum().backward()
        self.task.clip_gradients()
        for optimizer in self.state.optimizers:
            optimizer.step()
        for name, loss in losses.items():
            self.loss_sums.setdefault(name, torch.zeros((), device=self.device)).add_(loss.detach())

    def _synchronize(self, start_time: float) -> float:
        """Raise if any process has diverged. Return the elapsed seconds, on which all processes then agree."""
        values = torch.tensor([float(sum(self.loss_sums.values())), time.monotonic() - start_time])
        if self.accelerator:
            values = self.accelerator.reduce(values.to(self.device), "mean")
        loss_sum, elapsed = values.tolist()
        if not math.isfinite(loss_sum):
            raise CalliError(translate("Training diverged. Any saved state is intact: use a lower learning rate."))
        return elapsed

    def _save(self, is_complete: bool) -> None:
        state, progress = self.state, self.state.progress
        metrics = {name: total.item() / (progress.step - self.saved_step) for name, total in self.loss_sums.items()}
        for total in self.loss_sums.values():
            total.zero_()
        self.saved_step = progress.step
        if self.process_index:
            return
        with torch.no_grad():
            if is_complete:
                self.task.finalize(state.ema_network)
            metrics |= self.task.validate(state.ema_network.eval())
        state.network.train()
        progress.history.append({"samples": progress.samples, **metrics})
        self.task.save_outputs(state)  # first, so that a complete state never lacks its outputs
        if self.state_path:
            state.save(self.state_path, self.task.get_state_header(state))


def run_training(
    task: TrainingTask,
    settings: LoopSettings,
    state_path: Path | None = None,
    *,
    device: torch.device | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> TrainingState:
    """Train until the samples or the minutes are spent. The result is the state's `ema_network`.

    Args:
        task: The network, its batches and its loss.
        settings: The schedule and the run's length.
        state_path: The file to save the state in. If it exists, the run resumes from it.
        device: A single device. By default, accelerate chooses.
        progress: Called after each step with the samples done and their total. It replaces the progress bar.
    """
    trainer = _Trainer(task, settings, state_path, device)
    history, forked_devices = trainer.state.progress.history, [trainer.device] * (trainer.device.type == "cuda")
    with (
        torch.random.fork_rng(forked_devices),
        tqdm(
            total=settings.sample_count,
            initial=trainer.state.progress.samples,
            unit=" samples",
            smoothing=0.02,
            mininterval=2,
            disable=bool(progress or trainer.process_index),
        ) as bar,
    ):

        def update_bar(done: int, _total: int) -> None:
            if history:
                bar.set_postfix({name: value for name, value in history[-1].items() if name != "samples"}, False)
            bar.update(done - bar.n)

        trainer.run(progress or update_bar)
    trainer.state.ema_network.eval()
    return trainer.state

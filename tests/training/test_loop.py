import os
import sys
from dataclasses import replace

import pytest
import torch
from conftest import get_error_message
from torch import nn

from training.loop import LoopSettings, run_training
from training.parallel import get_worker_count
from training.task import TrainingTask
from training.training_state import TrainingProgress

SETTINGS = LoopSettings(sample_count=640, batch_size=16, learning_rate=0.05, warmup_steps=2, save_every=7)


class RegressionTask(TrainingTask):
    """Has buffers, and randomness both on the host and on the device."""

    def __init__(self):
        torch.manual_seed(0)
        super().__init__(nn.Sequential(nn.Linear(3, 8), nn.BatchNorm1d(8), nn.Linear(8, 1)))

    def sample_batch(self, batch_size, rng):
        return torch.from_numpy(rng.standard_normal((batch_size, 3), "float32"))

    def prepare_batch(self, batch):
        return batch + 0.1 * torch.randn_like(batch)

    def compute_loss(self, batch):
        return (self.network(batch)[:, 0] - batch.sum(1)).square().mean()

    def validate(self, network):
        inputs = torch.eye(3)
        return {"error": (network(inputs) - 1).abs().mean().item()}


def test_a_task_is_learned_without_touching_the_global_rng():
    task = RegressionTask()
    rng_state = torch.get_rng_state()
    history = run_training(task, SETTINGS).progress.history
    assert [row["samples"] for row in history] == [112, 224, 336, 448, 560, 640]
    assert history[-1]["error"] < 0.3 and history[-1]["training loss"] < history[0]["training loss"] / 2
    assert torch.equal(rng_state, torch.get_rng_state())


@pytest.mark.parametrize("ema_decay", [0, 0.9])
def test_a_resumed_run_equals_an_uninterrupted_one(tmp_path, ema_decay):
    settings = replace(SETTINGS, ema_decay=ema_decay)
    expected = run_training(RegressionTask(), settings).ema_network.state_dict()
    for step in (1, 2):
        assert run_training(RegressionTask(), replace(settings, minutes=0), tmp_path / "state").progress.step == step
    for _ in range(2):  # the second call finds the run complete
        actual = run_training(RegressionTask(), settings, tmp_path / "state").ema_network.state_dict()
        torch.testing.assert_close(actual, expected, rtol=0, atol=0)


def test_the_schedule_can_follow_the_clock():
    settings = LoopSettings(sample_count=10**9, minutes=10, decay_by_time=True, decay_fraction=0.5)
    factors = [settings.get_learning_rate_factor(TrainingProgress(1000, 1000, seconds)) for seconds in (60, 450, 600)]
    assert factors == [1, 0.5, 0]


def test_divergence_keeps_the_saved_state(tmp_path):
    run_training(RegressionTask(), replace(SETTINGS, minutes=0), tmp_path / "state")
    saved, task = (tmp_path / "state").read_bytes(), RegressionTask()
    task.prepare_batch = lambda batch: batch * torch.nan
    assert "diverged" in get_error_message(run_training, task, SETTINGS, tmp_path / "state")
    assert (tmp_path / "state").read_bytes() == saved


@pytest.mark.parametrize(("platform", "expected"), [("win32", 61), ("linux", 100)])
def test_worker_count_respects_the_windows_limit(monkeypatch, platform, expected):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", platform)
        patch.setattr(os, "cpu_count", lambda: 128)
        worker_count = get_worker_count(100)
    assert worker_count == expected

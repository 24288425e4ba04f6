"""Replay a whole training step as one CUDA graph, which removes the cost of launching its kernels."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.optim import Optimizer
from torch.utils._pytree import tree_leaves

_WARMUP_STEP_COUNT = 3  # eager steps, in which compilation ends and the optimizers allocate their state


class GraphedStep:
    """Wraps a step whose batches always have the same shapes."""

    def __init__(self, step: Callable[[Any], None], optimizers: Sequence[Optimizer], device: torch.device) -> None:
        self._step, self._call_count = step, 0
        self._graph, self._stream = torch.cuda.CUDAGraph(), torch.cuda.Stream(device)
        for optimizer in optimizers:
            for group in optimizer.param_groups:  # a graph would freeze a Python number
                group.update(lr=torch.tensor(group["lr"], device=device), capturable=True)

    def __call__(self, batch: Any) -> None:
        self._call_count += 1
        if self._call_count <= _WARMUP_STEP_COUNT:
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                self._step(batch)
            torch.cuda.current_stream().wait_stream(self._stream)
            return
        if self._call_count == _WARMUP_STEP_COUNT + 1:
            self._inputs = tree_leaves(batch)
            # The data loader's pinning thread may call CUDA meanwhile.
            with torch.cuda.graph(self._graph, stream=self._stream, capture_error_mode="thread_local"):
                self._step(batch)
        for captured, tensor in zip(self._inputs, tree_leaves(batch), strict=True):
            captured.copy_(tensor)
        self._graph.replay()

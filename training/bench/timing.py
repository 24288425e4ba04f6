"""What the benchmarks share: the clock, and inputs that nothing was tuned to or has cached."""

import time
from collections.abc import Callable
from itertools import count
from typing import NamedTuple

import numpy as np

from calli_model.text.charsets import get_charset

PROMPT = "楷书 颜真卿"
_SEEDS = count()


class Timing(NamedTuple):
    name: str
    seconds: float
    gigabytes: float | None = None  # the peak, where the work has a process of its own


def measure_median_seconds(function: Callable[[], object], repeat_count: int = 5) -> float:
    """Call `function` once to warm up, unless `repeat_count` is 1, then return the median of its timed calls."""
    seconds = []
    for _ in range(repeat_count + (repeat_count > 1)):
        start = time.perf_counter()
        function()
        seconds.append(time.perf_counter() - start)
    return float(np.median(seconds[-repeat_count:]))


def sample_text(length: int) -> str:
    """Return random characters, different at each call."""
    return "".join(np.random.default_rng(next(_SEEDS)).choice(list(get_charset("gb2312")), length, replace=False))

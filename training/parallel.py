"""Spread CPU-bound data preparation over processes."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor

import cv2
from tqdm import tqdm

_MAX_WINDOWS_WORKERS = 61  # ProcessPoolExecutor raises ValueError above this


def get_worker_count(job_count: int) -> int:
    """Return one per core, within the number of jobs and the platform's limit."""
    worker_count = min(os.cpu_count() or 1, job_count)
    return min(worker_count, _MAX_WINDOWS_WORKERS) if sys.platform == "win32" else worker_count


def map_in_parallel[Job, Result](
    function: Callable[[Job], Result], jobs: Sequence[Job], description: str
) -> Iterator[Result]:
    """Yield the results in order, with a progress bar. A single job runs in this process."""
    worker_count = get_worker_count(len(jobs))
    if worker_count <= 1:
        yield from tqdm(map(function, jobs), description, len(jobs), disable=None)
        return
    with ProcessPoolExecutor(worker_count, multiprocessing.get_context("spawn"), cv2.setNumThreads, (1,)) as pool:
        yield from tqdm(pool.map(function, jobs), description, len(jobs), disable=None)

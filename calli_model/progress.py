"""Progress callbacks."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import accumulate

type ProgressCallback = Callable[[int, int], None]  # called with the work done and the total; it may raise to cancel

_STEPS_PER_UNIT = 100


def split_progress(progress: ProgressCallback | None, weights: Sequence[int]) -> list[Callable[..., None]]:
    """One callback for each of several consecutive tasks, which reports to `progress` on a common scale."""
    total_weight = sum(weights)

    def report(start: int, weight: int, done: int, total: int, _preview: object = None) -> None:
        if progress:
            progress(round(_STEPS_PER_UNIT * (start + weight * done / total)), _STEPS_PER_UNIT * total_weight)

    return [partial(report, *task) for task in zip(accumulate(weights, initial=0), weights, strict=False)]

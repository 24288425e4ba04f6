"""The exception for a user's mistake, and helpers that say which input caused it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager


class CalliError(Exception):
    """A user's mistake. The message is one line that says what to do."""


@contextmanager
def add_error_context(subject: str) -> Iterator[None]:
    """Prefix the message of a CalliError with `subject`, such as a file name."""
    try:
        yield
    except CalliError as error:
        raise CalliError(f"{subject}: {error}") from error


def map_with_error_context[Item, Result](
    function: Callable[[Item], Result], items: Iterable[Item], noun: str
) -> Iterator[Result]:
    """`map`, with each CalliError prefixed by `noun` and the item's number, counted from 1."""
    for number, item in enumerate(items, 1):
        with add_error_context(f"{noun} {number}"):
            result = function(item)
        yield result

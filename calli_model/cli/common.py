"""What `calli` and `calli-train` share: error handling, progress, and the options that load a model."""

import gc
import io
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .. import defaults
from ..errors import CalliError
from ..messages import translate

if TYPE_CHECKING:
    from ..pipeline import CalliPipeline

type Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
_GC_THRESHOLD = 500_000  # allocations between collections
FILE = click.Path(path_type=Path)


def run_command_group(group: click.Group) -> None:
    """Run `group`. A user's mistake ends in one line, with no traceback."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # a Windows pipe may not accept Chinese
    # The libraries create a million objects that live until exit. Scanning them often would slow the start.
    gc.set_threshold(_GC_THRESHOLD)
    try:
        group()
    except CalliError as error:
        sys.exit(translate("Error: {message}", message=error))


def combine_options(*options: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def create_setting_option(
    flag: str, setting: defaults.Setting, value_type: type = float, **attributes: Any
) -> Decorator:
    """An option whose range is checked as soon as it is parsed. `attributes` override those of `click.option`."""

    def validate(_context: click.Context, _parameter: click.Parameter, value: float | None) -> float | None:
        return value if value is None else setting.validate(value)

    attributes.setdefault("default", setting.default)
    attributes.setdefault("help", translate(setting.help))
    return click.option(flag, type=value_type, callback=validate, **attributes)


seed_option = click.option("--seed", default=0, help=translate("Another seed gives another writing."))
checkpoint_option = click.option(
    "--checkpoint", type=FILE, help=translate("A checkpoint, in place of the bundled one.")
)
checkpoint_options = combine_options(
    checkpoint_option,
    click.option("--device", help=translate("cpu, cuda or mps. The default is the fastest present.")),
)
lora_option = click.option(
    "--lora", "loras", multiple=True, metavar="FILE[:STRENGTH]", help=translate("A trained style. Repeat to stack.")
)


def parse_lora_arguments(loras: Sequence[str]) -> list[tuple[Path, float]]:
    """The path and strength of each FILE[:STRENGTH]."""
    files = []
    for lora in loras:
        path, _, strength = lora.rpartition(":")
        try:
            files.append((Path(path), float(strength)) if path else (Path(lora), 1.0))
        except ValueError:  # the colon belongs to the path, as in C:\style.safetensors
            files.append((Path(lora), 1.0))
    return files


def load_pipeline(checkpoint: Path | None, device: str | None, loras: Sequence[str] = ()) -> "CalliPipeline":
    from ..pipeline import CalliPipeline

    pipe = CalliPipeline.load(checkpoint, device)
    for path, strength in parse_lora_arguments(loras):
        pipe = pipe.with_lora(path, strength)
    return pipe


@contextmanager
def show_progress(title: str) -> Iterator[Callable[..., None]]:
    """Yield a progress callback. Its bar appears only on a terminal, and only if the work takes over a second."""
    from tqdm import tqdm

    # tqdm's default lock is a multiprocessing semaphore, which is reported as leaked after `os._exit`.
    tqdm.set_lock(threading.RLock())
    bar_format = "{l_bar}{bar}| {elapsed}<{remaining}"
    with tqdm(desc=title, delay=1, leave=False, mininterval=0.5, bar_format=bar_format, disable=None) as bar:

        def update(done: int, total: int, _preview: object = None) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield update


def print_warnings(warnings: Iterable[str]) -> None:
    for warning in dict.fromkeys(warnings):
        click.echo(translate("Note: {message}", message=warning), err=True)


def print_paths(paths: Iterable[Path | None]) -> None:
    click.echo("\n".join(str(path) for path in paths if path))

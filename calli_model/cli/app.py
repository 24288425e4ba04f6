"""The entry point and the group of commands."""

import os
import sys
from importlib import import_module

import click

from ..messages import get_system_language, set_language, translate

# Each command's module is imported on first use, after `main` has set the language of its help.
_COMMAND_MODULES = {
    "write": "write",
    "restyle": "restyle",
    "batch": "batch",
    "sheet": "sheet",
    "font": "font",
    "split": "split",
    "join": "listings",
    "styles": "listings",
}
CONTEXT = {"help_option_names": ["-h", "--help"], "show_default": True, "max_content_width": 110}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMAND_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module_name = _COMMAND_MODULES.get(cmd_name)
        return getattr(import_module(f".{module_name}", __package__), cmd_name) if module_name else None


calli = _LazyGroup("calli", context_settings=CONTEXT)


def main() -> None:
    set_language(get_system_language())
    from .common import run_command_group

    calli.help = translate("Write Chinese brush calligraphy.")
    try:
        run_command_group(calli)
    except SystemExit as exit_request:
        if not exit_request.code:  # every file is closed, and unloading torch would take a quarter of a short job
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(0)
        raise

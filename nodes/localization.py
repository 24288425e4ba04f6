"""The language of ComfyUI's interface, and the names that nodes and inputs have in it."""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import folder_paths
from comfy_api.latest import io
from server import PromptServer

from calli_model.messages import get_language, get_system_language

from .model_paths import PACK_DIRECTORY

# ComfyUI stores its language setting only once the user has changed it, so each browser reports the one that it shows.
client_languages: dict[str, str] = {}


def get_client_language() -> str:
    """Return the language of the client that queued the running prompt, else the stored setting, else the system's."""
    if language := client_languages.get(PromptServer.instance.client_id):
        return language
    with suppress(OSError, ValueError, KeyError):
        settings_path = Path(folder_paths.get_user_directory(), "default", "comfy.settings.json")
        return json.loads(settings_path.read_bytes())["Comfy.Locale"]
    return get_system_language()


@cache
def load_locale_file(language: str, name: str) -> dict[str, Any]:
    """Return the content of locales/`language`/`name`.json, or an empty dictionary if there is no such file."""
    path = PACK_DIRECTORY / "locales" / language / f"{name}.json"
    return json.loads(path.read_bytes()) if path.is_file() else {}


def get_node_translation(schema: io.Schema) -> dict[str, Any]:
    """Return the node's entry in nodeDefs.json for the current language. English has none."""
    return load_locale_file(get_language(), "nodeDefs").get(schema.node_id, {})


def get_node_label(schema: io.Schema) -> str:
    return get_node_translation(schema).get("display_name", schema.display_name)


def get_input_label(schema: io.Schema, input_id: str) -> str:
    return get_node_translation(schema).get("inputs", {}).get(input_id, {}).get("name", input_id)

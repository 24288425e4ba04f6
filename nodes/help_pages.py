"""Each node's page in ComfyUI's help panel: its section of locales/<language>/help.md, then its tooltips."""

import re
from functools import cache

from comfy_api.latest import io

from calli_model.messages import SOURCE_LANGUAGE, get_language, translate, use_language

from .localization import get_input_label, get_node_translation
from .model_paths import PACK_DIRECTORY


@cache
def load_help_sections(language: str) -> dict[str, str]:
    """Return the Markdown below each `# <node id>` heading, or an empty dictionary if `language` has no help."""
    path = PACK_DIRECTORY / "locales" / language / "help.md"
    parts = re.split(r"^# (\w+)$", path.read_text("utf-8"), flags=re.MULTILINE) if path.is_file() else []
    return {node_id: text.strip() for node_id, text in zip(parts[1::2], parts[2::2], strict=True)}


def build_help_page(schema: io.Schema, language: str) -> str:
    with use_language(language):
        sections = load_help_sections(get_language()) or load_help_sections(SOURCE_LANGUAGE)
        translation = get_node_translation(schema)
        tooltips = {input_id: each["tooltip"] for input_id, each in translation.get("inputs", {}).items()}
        rows = [
            f"- **{get_input_label(schema, each.id)}**: {tooltips.get(each.id, each.tooltip)}" for each in schema.inputs
        ]
        description = translation.get("description", schema.description)
        return "\n\n".join([description, sections[schema.node_id], f"## {translate('Inputs')}", "\n".join(rows)])

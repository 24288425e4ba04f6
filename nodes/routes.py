"""The HTTP routes behind the front-end extension: language, specimens, translated templates and help pages."""

import asyncio
import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, lru_cache, partial
from io import BytesIO
from typing import TYPE_CHECKING, Any

from aiohttp import web
from comfy_api.latest import io
from PIL import Image
from server import PromptServer

from calli_model.errors import CalliError

from .help_pages import build_help_page
from .localization import client_languages, load_locale_file
from .model_paths import PACK_DIRECTORY
from .style import build_style_prompt, resolve_prompt

if TYPE_CHECKING:
    from calli_model.pipeline import CalliPipeline

SPECIMEN_TEXT = "永和九年"
_SPECIMEN_SIZE = 160  # px for each character
_WORKFLOW_DIRECTORY = PACK_DIRECTORY / "workflows"
_specimen_executor = ThreadPoolExecutor(1, "calli-specimens")


async def store_client_language(request: web.Request) -> web.Response:
    body = await request.json()
    client_languages[str(body["client_id"])] = str(body["language"])
    return web.Response()


@cache
def _load_specimen_pipeline() -> "CalliPipeline":
    """Specimens are rendered outside the queue, so they use the CPU and leave the GPU's memory to ComfyUI."""
    from calli_model.pipeline import CalliPipeline

    return CalliPipeline.load(device="cpu")


@lru_cache(512)
def _render_specimen(prompt: str, character_count: int) -> bytes:
    """Return the start of `SPECIMEN_TEXT` in one row, as WebP."""
    pipe = _load_specimen_pipeline()
    glyphs = pipe.write(SPECIMEN_TEXT[:character_count], resolve_prompt(pipe, prompt)[0])
    row = Image.new("L", (len(glyphs) * _SPECIMEN_SIZE, _SPECIMEN_SIZE))
    for index, glyph in enumerate(glyphs):
        row.paste(glyph.image(_SPECIMEN_SIZE), (index * _SPECIMEN_SIZE, 0))
    row.save(buffer := BytesIO(), "WEBP", quality=90)
    return buffer.getvalue()


async def serve_specimen(request: web.Request) -> web.Response:
    """The query holds Calli Style's widget values, and optionally the `length` of the specimen in characters."""
    choices: dict[str, Any] = dict(request.query)
    try:
        character_count = int(choices.pop("length", len(SPECIMEN_TEXT)))
        render = partial(_render_specimen, build_style_prompt(**choices), character_count)
        image = await asyncio.get_running_loop().run_in_executor(_specimen_executor, render)
    except (CalliError, ValueError) as error:
        raise web.HTTPBadRequest(text=str(error)) from error
    return web.Response(body=image, content_type="image/webp")


def _register_translated_template(routes: web.RouteTableDef, name: str, translation: dict[str, str]) -> None:
    """ComfyUI names a custom template after its file, so serve this one again under its translated name."""
    url = f"/workflow_templates/{PACK_DIRECTORY.name}/{translation['name']}"

    @routes.get(f"{url}.json")
    async def serve_workflow(_: web.Request) -> web.Response:
        workflow = json.loads((_WORKFLOW_DIRECTORY / f"{name}.json").read_bytes())
        for node in workflow["nodes"]:
            if node["type"] == "Note":
                node["widgets_values"] = [translation["note"]]
        return web.json_response(workflow)

    @routes.get(f"{url}.jpg")
    async def serve_thumbnail(_: web.Request) -> web.FileResponse:
        return web.FileResponse(_WORKFLOW_DIRECTORY / f"{name}.jpg")


def _register_help_page(routes: web.RouteTableDef, node: type[io.ComfyNode]) -> None:
    # The front end takes the pack's name from its module name, up to the first dot or @.
    pack_name = PACK_DIRECTORY.name.partition(".")[0].partition("@")[0]

    @routes.get(f"/extensions/{pack_name}/docs/{node.__name__}/{{language}}.md")
    async def serve_help_page(request: web.Request) -> web.Response:
        page = build_help_page(node.define_schema(), request.match_info["language"])
        return web.Response(text=page, content_type="text/markdown")


def register_routes(nodes: Sequence[type[io.ComfyNode]]) -> None:
    routes = PromptServer.instance.routes
    routes.post("/calli/language")(store_client_language)
    routes.get("/calli/specimen")(serve_specimen)
    for name, translation in load_locale_file("zh", "main")["calli"]["templates"].items():
        _register_translated_template(routes, name, translation)
    for node in nodes:
        _register_help_page(routes, node)

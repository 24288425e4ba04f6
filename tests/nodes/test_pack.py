"""Registration, translations, help pages, templates and installation metadata."""

import asyncio
import inspect
import json
import re
import runpy
import subprocess
import sys
import tomllib
from io import BytesIO

import pytest
from aiohttp import web
from aiohttp.test_utils import TestClient, TestServer
from comfy_fixtures import PACK_MODULE, RELEASED_WORKFLOWS, TEMPLATES, get_pack_module, load_pack
from conftest import ROOT
from packaging.requirements import Requirement
from PIL import Image

from calli_model.text.normalization import is_ideograph
from training.bench.comfyui import WIDGET_TYPES

pytest_plugins = ["comfy_fixtures"]
CHINESE_NODES = json.loads((ROOT / "locales/zh/nodeDefs.json").read_bytes())
CHINESE_UI = json.loads((ROOT / "locales/zh/main.json").read_bytes())["calli"]


def has_chinese(text):
    return any(map(is_ideograph, text))


def get_response(path, **query):
    """Return the status and body of a GET request to the pack's routes, on loopback."""

    async def send_request():
        application = web.Application()
        application.add_routes(sys.modules["server"].PromptServer.instance.routes)
        async with TestClient(TestServer(application)) as client:
            response = await client.get(path, params=query)
            return response.status, await response.read()

    return asyncio.run(send_request())


def test_every_node_is_documented_and_translated(nodes):
    manual = (ROOT / "docs/nodes.md").read_text("utf-8")
    assert CHINESE_NODES.keys() == nodes.keys()
    for node_id, node in nodes.items():
        schema, translation = node.define_schema(), CHINESE_NODES[node_id]
        assert node_id == node.__name__ and node_id.startswith("Calli") and f"`{node_id}`" in manual
        assert all(each.tooltip for each in schema.inputs)
        assert list(translation["inputs"]) == [each.id for each in schema.inputs]
        assert list(translation["outputs"]) == [str(index) for index in range(len(schema.outputs))]
        texts = [text for each in translation["inputs"].values() for text in each.values()]
        assert all(map(has_chinese, [translation["display_name"], translation["description"], *texts]))
        for option in (option for each in schema.inputs for option in getattr(each, "options", ())):
            assert has_chinese(option) or option in CHINESE_UI["strings"] or "." in option


def test_every_script_string_is_translated():
    scripts = "".join(path.read_text("utf-8") for path in (ROOT / "nodes/web").glob("*.js"))
    strings = set(re.findall(r'translate\("(.+?)"\)', scripts))
    assert strings and strings <= CHINESE_UI["strings"].keys()


@pytest.mark.parametrize(("language", "label"), [("en", "seals"), ("zh", "名章"), ("zh-TW", "名章"), ("ja", "seals")])
def test_help_pages_follow_the_language(nodes, language, label):
    for node in nodes.values():
        assert get_pack_module("help_pages").build_help_page(node.define_schema(), language).count("\n\n") >= 3
    status, page = get_response(f"/extensions/{ROOT.name.partition('.')[0]}/docs/CalliCompose/{language}.md")
    assert status == 200 and f"- **{label}**" in page.decode()


@pytest.mark.parametrize("query", ["seal", "poem", "印章", "落款", "对联"])
def test_search_aliases(nodes, query):
    assert all(query in nodes[node_id].define_schema().search_aliases for node_id in ("CalliWrite", "CalliCompose"))


def test_every_seed_is_fixed_by_default(nodes):
    seeds = [each for node in nodes.values() for each in node.define_schema().inputs if each.id == "seed"]
    assert {each.control_after_generate for each in seeds} == {"fixed"}


@pytest.mark.parametrize("path", TEMPLATES + RELEASED_WORKFLOWS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_saved_widget_values_and_links_match_the_schemas(nodes, path):
    value_types = {"INT": int, "FLOAT": int | float, "BOOLEAN": bool, "STRING": str, "COMBO": str}
    for saved in json.loads(path.read_bytes())["nodes"]:
        if not saved["type"].startswith("Calli"):
            continue
        schema, values = nodes[saved["type"]].define_schema(), list(saved["widgets_values"])
        for widget in sorted(schema.inputs, key=lambda each: each.optional):
            if widget.io_type in WIDGET_TYPES and (values or not widget.optional):
                value = values.pop(0)
                assert isinstance(value, value_types[widget.io_type]) and value in getattr(widget, "options", [value])
                assert not hasattr(widget, "min") or widget.min <= value <= widget.max
                assert not widget.control_after_generate or values.pop(0) == "fixed"
        assert not values
        assert {(each["name"], each["type"]) for each in saved["inputs"]} <= {(s.id, s.io_type) for s in schema.inputs}
        assert [each["type"] for each in saved["outputs"]] == [each.io_type for each in schema.outputs]


def test_every_template_has_a_thumbnail_and_is_served_in_chinese(nodes):
    assert list(CHINESE_UI["templates"]) == sorted(path.stem for path in TEMPLATES)
    assert {path.name for path in RELEASED_WORKFLOWS} <= {path.name for path in TEMPLATES}
    for name, translation in CHINESE_UI["templates"].items():
        url = f"/workflow_templates/{ROOT.name}/{translation['name']}"
        workflow = json.loads(get_response(f"{url}.json")[1])
        assert [node["widgets_values"] for node in workflow["nodes"] if node["type"] == "Note"] == [
            [translation["note"]]
        ]
        assert get_response(f"{url}.jpg") == (200, (ROOT / f"workflows/{name}.jpg").read_bytes())


def test_specimens_depend_on_the_choice(nodes):
    calligraphers = list(get_pack_module("style").get_scripts_by_calligrapher())[:2]
    first, second = (get_response("/calli/specimen", calligrapher=name, length=1)[1] for name in calligraphers)
    assert first != second and Image.open(BytesIO(first)).convert("L").getextrema()[0] < 64
    assert get_response("/calli/specimen", blend="half")[0] == 400


def test_nodes_register_without_the_installed_libraries(base_directory):
    script = f"""
import asyncio, importlib.util, pathlib, sys, comfy_stubs
sys.modules.update(comfy_stubs.create_modules(pathlib.Path({str(base_directory)!r})))
missing = "accelerate cv2 diffusers fontTools matplotlib opencc peft pypinyin reportlab transformers"
sys.modules.update(dict.fromkeys(missing.split()))
ROOT, PACK_MODULE = pathlib.Path({str(ROOT)!r}), {PACK_MODULE!r}
{inspect.getsource(load_pack)}
search_path = list(sys.path)
nodes = load_pack()
assert sys.path == search_path and not {{"nodes", "training"}} & set(sys.modules)
nodes["CalliWrite"].execute()
"""
    process = subprocess.run([sys.executable, "-c", script], cwd=ROOT / "tests", capture_output=True, check=False)
    last_line = process.stderr.decode(errors="replace").splitlines()[-1]
    assert "CalliError" in last_line and sys.executable in last_line and "install.py" in last_line


def test_comfyui_requirements_cover_the_dependencies_with_floors_only():
    installer = runpy.run_path(ROOT / "install.py")
    lines = [line for line in (ROOT / "requirements.txt").read_text("utf-8").splitlines() if not line.startswith("#")]
    hosted = [
        Requirement(each) for each in (*lines, *installer["RESOLVED_REQUIREMENTS"], installer["OPENCV_REQUIREMENT"])
    ]
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
    assert {each.name for each in hosted} | set(installer["SHARED_LIBRARIES"]) == {
        Requirement(each).name for each in dependencies
    }
    assert {specifier.operator for each in hosted for specifier in each.specifier} == {">="}
    assert not any("opencv" in each for each in installer["list_requirements"]())  # this environment has cv2

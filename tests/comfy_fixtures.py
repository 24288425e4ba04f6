"""Fixtures for the nodes: on stubs for the quick tests, and on the checkout in COMFYUI_DIR for the slow ones.

PYTEST_DONT_REWRITE, because the tests import this module before they register it as a plugin.
"""

import asyncio
import importlib.util
import os
import sys
from pathlib import Path

import comfy_stubs
import pytest
import torch
from conftest import ROOT

from training.bench.comfyui import start_server

PACK_MODULE = "/custom_nodes/Any-Name_x_1"
TEMPLATES = sorted((ROOT / "workflows").glob("*.json"))
RELEASED_WORKFLOWS = sorted((ROOT / "tests/nodes/released_workflows").glob("*.json"))


def load_pack():
    """Load the pack as ComfyUI does: by file location, under a name made of its path. Return the nodes by id."""
    spec = importlib.util.spec_from_file_location(PACK_MODULE, ROOT / "__init__.py")
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    extension = asyncio.run(module.comfy_entrypoint())
    asyncio.run(extension.on_load())
    return {node.define_schema().node_id: node for node in asyncio.run(extension.get_node_list())}


def get_pack_module(name):
    return sys.modules[f"{PACK_MODULE}.nodes.{name}"]


@pytest.fixture(scope="session")
def base_directory(tmp_path_factory):
    return tmp_path_factory.mktemp("comfyui")


@pytest.fixture(scope="session")
def nodes(base_directory):
    sys.modules.update(comfy_stubs.create_modules(base_directory))
    library = sys.modules["calli_model"]
    nodes = load_pack()
    sys.modules["calli_model"] = library
    get_pack_module("localization").client_languages["client"] = "en"
    return nodes


@pytest.fixture(scope="session")
def run_node(nodes):
    """Execute a node in inference mode, and check that it leaves its input tensors unchanged."""

    @torch.inference_mode()
    def run_node(node_id, **inputs):
        copies = {name: value.clone() for name, value in inputs.items() if isinstance(value, torch.Tensor)}
        output = nodes[node_id].execute(**inputs)
        assert all(torch.equal(copy, inputs[name]) for name, copy in copies.items())
        return output

    return run_node


@pytest.fixture(scope="session")
def server():
    if "COMFYUI_DIR" not in os.environ:
        pytest.skip("COMFYUI_DIR is not set")
    with start_server(Path(os.environ["COMFYUI_DIR"]), [ROOT / "tests/nodes/tiny_models.py"]) as server:
        # Validation checks only that these names exist.
        for name in ("checkpoints/v1-5-pruned-emaonly", "controlnet/control_v11p_sd15_scribble"):
            path = server.base_directory / f"models/{name}.safetensors"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()
        yield server

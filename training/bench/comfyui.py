"""A real ComfyUI server on loopback, with a copy of this pack. The benchmarks and the slow tests drive it."""

import json
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from calli_model.errors import CalliError
from calli_model.messages import translate

PACK_DIRECTORY = Path(__file__).parents[2]
PACK_NAME = "ComfyUI-Calli"
WIDGET_TYPES = {"INT", "FLOAT", "STRING", "BOOLEAN", "COMBO"}
type Prompt = dict[str, dict[str, Any]]  # a workflow in ComfyUI's API format


class Server:
    def __init__(self, base_directory: Path, port: int, process: subprocess.Popen[bytes]) -> None:
        """Wait until the server answers."""
        self.base_directory, self.url, self.process = base_directory, f"http://127.0.0.1:{port}", process
        while process.poll() is None:
            with suppress(OSError):
                self.node_definitions = self.send_request("object_info")
                return
            time.sleep(0.5)
        raise CalliError(translate("ComfyUI did not start: {reason}", reason=self.read_log().strip().splitlines()[-1]))

    def read_log(self) -> str:
        return (self.base_directory / "server.log").read_text("utf-8", "replace")

    def send_request(self, path: str, body: object = None) -> Any:
        """GET `path`, or POST `body` to it as JSON. Return the decoded response."""
        data = None if body is None else json.dumps(body).encode()
        with urllib.request.urlopen(f"{self.url}/api/{path}", data, timeout=60) as response:
            return json.loads(response.read() or "{}")

    def load_workflow(self, path: Path, **overrides: dict[str, object]) -> Prompt:
        """Convert a saved workflow to a prompt. `overrides` are input values, by node type."""
        workflow = json.loads(path.read_bytes())
        sources = {link[0]: [str(link[1]), link[2]] for link in workflow["links"]}
        prompt = {}
        for node in workflow["nodes"]:
            if node["type"] != "Note":
                # An older workflow has no values for the widgets that were added later.
                values = zip(self._list_widget_names(node["type"]), node["widgets_values"], strict=False)
                inputs = {name: value for name, value in values if name}
                inputs |= {each["name"]: sources[each["link"]] for each in node["inputs"] if each["link"]}
                prompt[str(node["id"])] = {
                    "class_type": node["type"],
                    "inputs": inputs | overrides.get(node["type"], {}),
                }
        return prompt

    def _list_widget_names(self, node_type: str) -> list[str | None]:
        """Return the names in the order of `widgets_values`, with None for the front end's own widgets."""
        definition = self.node_definitions[node_type]
        names: list[str | None] = []
        for group in ("required", "optional"):
            for name in definition["input_order"].get(group, ()):
                input_type, *rest = definition["input"][group][name]
                options = rest[0] if rest else {}
                if isinstance(input_type, list) or input_type in WIDGET_TYPES:
                    has_control_widget = options.get("control_after_generate") or options.get("image_upload")
                    names += [name, None] if has_control_widget else [name]
        return names

    def run_prompt(self, prompt: Prompt, should_cancel: bool = False) -> dict[str, Any]:
        """Return the prompt's history entry, once it has ended."""
        prompt_id = self.send_request("prompt", {"prompt": prompt})["prompt_id"]
        while not (history := self.send_request(f"history/{prompt_id}").get(prompt_id)):
            if should_cancel:
                self.send_request("interrupt", {})
            time.sleep(0.05)
        return history


@contextmanager
def start_server(comfyui_directory: Path, other_packs: Sequence[Path] = ()) -> Iterator[Server]:
    """Run a checkout whose requirements this Python has, without writing to it. `other_packs` are single files."""
    if not (comfyui_directory / "main.py").exists() or not (PACK_DIRECTORY / "workflows").exists():
        raise CalliError(translate("This needs a checkout of ComfyUI, and Calli must run from its own checkout."))
    with socket.create_server(("127.0.0.1", 0)) as unused_socket:
        port = unused_socket.getsockname()[1]
    with tempfile.TemporaryDirectory() as base_directory, Path(base_directory, "server.log").open("wb") as log:
        pack_copy = Path(base_directory, "custom_nodes", PACK_NAME)
        for name in ("calli_model", "locales", "nodes", "training", "workflows"):
            shutil.copytree(PACK_DIRECTORY / name, pack_copy / name)
        for name in ("__init__.py", "pyproject.toml"):
            shutil.copy(PACK_DIRECTORY / name, pack_copy)
        for path in other_packs:
            shutil.copy(path, pack_copy.parent)
        command = [sys.executable, "main.py", "--cpu", "--offline", "--cache-classic"]
        command += ["--base-directory", base_directory, "--listen", "127.0.0.1", "--port", str(port)]
        command += ["--database-url", "sqlite:///:memory:"]
        with subprocess.Popen(command, cwd=comfyui_directory, stdout=log, stderr=log) as process:
            try:
                yield Server(Path(base_directory), port, process)
            finally:
                process.terminate()

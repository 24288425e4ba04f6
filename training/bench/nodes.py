"""Timings of the templates on a real ComfyUI, by the server's own clock. They include its saving of the outputs."""

import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from calli_model.errors import CalliError
from calli_model.messages import translate

from .comfyui import PACK_DIRECTORY, PACK_NAME, Prompt, Server, start_server
from .timing import Timing, sample_text


def _measure_seconds(server: Server, prompt: Prompt) -> float:
    messages = dict(server.run_prompt(prompt)["status"]["messages"])
    if error := messages.get("execution_error"):
        raise CalliError(translate("A workflow failed: {reason}", reason=error["exception_message"].strip()))
    return (messages["execution_success"]["timestamp"] - messages["execution_start"]["timestamp"]) / 1000


def _time_template(server: Server, title: str, name: str, text_length: int = 1, repeat_count: int = 3) -> Timing:
    """Each run has its own text and its own copy of any image, because ComfyUI caches outputs by their inputs."""
    seconds = []
    for _ in range(repeat_count):
        prompt = server.load_workflow(
            PACK_DIRECTORY / f"workflows/{name}.json",
            CalliCharIndex={"text": sample_text(text_length)},
            CalliSampler={"size": 256},
            CalliSaveFont={"chars": sample_text(text_length)},
        )
        for node in prompt.values():
            if node["class_type"] == "LoadImage":
                source = server.base_directory / "input" / node["inputs"]["image"]
                node["inputs"]["image"] = f"{sample_text(4)}{source.suffix}"
                source.with_name(node["inputs"]["image"]).write_bytes(source.read_bytes())
        seconds.append(_measure_seconds(server, prompt))
    return Timing(title, float(np.median(seconds)))


def run_benchmarks(comfyui: Path, full: bool) -> Iterator[Timing]:
    """`comfyui` is a checkout of ComfyUI. `full` adds LoRA training."""
    with start_server(comfyui) as server:
        import_seconds = re.findall(rf"([\d.]+) seconds: .*{PACK_NAME}", server.read_log())[0]
        yield Timing("added to ComfyUI's start", float(import_seconds))
        yield _time_template(server, "the first glyph, with loading", "text", repeat_count=1)
        yield _time_template(server, "a glyph", "text", repeat_count=5)
        yield _time_template(server, "64 glyphs", "text", 64)
        yield _time_template(server, "a signed piece of 28", "scroll", 28)
        yield _time_template(server, "a signed piece of 280", "scroll", 280, 1)
        yield _time_template(server, "restyle one image", "sketch")
        yield _time_template(server, "restyle a page of 8", "restyle-page")
        yield _time_template(server, "edit one stroke", "stroke-edit")
        yield _time_template(server, "SVG of 28", "svg", 28)
        yield _time_template(server, "a font of 128", "font", 128, 1)
        if full:
            yield _time_template(server, "a LoRA from a page of 8", "train-lora", repeat_count=1)

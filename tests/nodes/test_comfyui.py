"""The nodes on a real ComfyUI server: `COMFYUI_DIR=<checkout> pytest -m slow tests/nodes`."""

import random

import numpy as np
import psutil
import pytest
from comfy_fixtures import RELEASED_WORKFLOWS, TEMPLATES
from conftest import ROOT
from PIL import Image

from calli_model import defaults
from calli_model.models.lora import Lora

pytest_plugins = ["comfy_fixtures"]
pytestmark = pytest.mark.slow
TINY_LOADERS = {"CheckpointLoaderSimple": "TinyCheckpointLoader", "ControlNetLoader": "TinyControlNetLoader"}


def load_prompt(server, workflow, **overrides):
    """Load a template, or the workflow at a path, with tiny models in place of Stable Diffusion."""
    path = ROOT / f"workflows/{workflow}.json" if isinstance(workflow, str) else workflow
    prompt = server.load_workflow(path, **{"KSampler": {"steps": 2}, "CalliTrainLoRA": {"steps": 2}} | overrides)
    for node in prompt.values():
        if node["class_type"] in TINY_LOADERS:
            node |= {"class_type": TINY_LOADERS[node["class_type"]], "inputs": {}}
    return prompt


def get_node_id(prompt, class_type):
    return next(node_id for node_id, node in prompt.items() if node["class_type"] == class_type)


def run_and_list_files(server, prompt):
    """Return the paths of the images and files that each node showed, by node id."""
    history = server.run_prompt(prompt)
    assert history["status"]["status_str"] == "success", history["status"]["messages"][-1]
    return {
        node_id: [
            server.base_directory / each["type"] / each["subfolder"] / each["filename"]
            for each in output.get("images", []) + output.get("files", [])
        ]
        for node_id, output in history["outputs"].items()
    }


def run_and_read_images(server, prompt, *class_types):
    files = run_and_list_files(server, prompt)
    paths = [path for each in class_types or ["SaveImage"] for path in files[get_node_id(prompt, each)]]
    return [np.asarray(Image.open(path), dtype=int) for path in paths]


@pytest.mark.parametrize("path", TEMPLATES + RELEASED_WORKFLOWS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_workflow_runs(server, path):
    paths = [each for paths in run_and_list_files(server, load_prompt(server, path)).values() for each in paths]
    assert paths
    for each in paths:
        if each.suffix == ".png":
            darkest, lightest = Image.open(each).convert("L").getextrema()
            assert lightest > darkest
        else:
            assert each.read_bytes().startswith({".pdf": b"%PDF", ".ttf": b"\0\1\0\0", ".svg": b"<"}[each.suffix])


def test_server_and_library_give_equal_pixels(server, poem):
    images = run_and_read_images(server, load_prompt(server, "text"))
    for image, glyph in zip(images, poem, strict=True):  # Save Image truncates where the library rounds
        assert np.abs(image[..., 0] - np.asarray(glyph.image())).max() <= 1


def test_inpainting_repaints_the_ink_only(server):
    # Before compositing, the latent noise mask must already be the ink; with a width alone, the height is automatic.
    prompt = load_prompt(server, "ink-inpaint", CalliWrite={"format": "条幅 scroll", "width": 264, "height": 0})
    prompt["decoded"] = {"class_type": "PreviewImage", "inputs": {"images": [get_node_id(prompt, "VAEDecode"), 0]}}
    original, decoded, result = run_and_read_images(server, prompt, "CalliWrite", "PreviewImage", "SaveImage")
    assert original.shape == decoded.shape == result.shape
    is_changed, brightness = np.abs(result - original).max(2) > 8, original.mean(2)
    assert is_changed[brightness < 60].mean() > 0.95 and is_changed[brightness > 220].mean() < 0.02


def test_poster_title_keeps_the_generated_image_around_it(server):
    prompt = load_prompt(server, "poster-title", EmptyLatentImage={"width": 256, "height": 384})
    prompt["decoded"] = {"class_type": "PreviewImage", "inputs": {"images": [get_node_id(prompt, "VAEDecode"), 0]}}
    poster, result = run_and_read_images(server, prompt, "PreviewImage", "SaveImage")
    assert poster.shape == result.shape == (384, 256, 3)
    assert 0.01 < (np.abs(result - poster).max(2) > 8).mean() < 0.3


def test_lora_on_off_on_and_retrained(server, pipe):
    def run_lora(**inputs):
        overrides = {"CalliCharIndex": {"text": "永"}, "CalliLoRALoader": inputs}
        return run_and_read_images(server, load_prompt(server, "lora", **overrides))[0].tobytes()

    on, off, on_again = (run_lora(strength=strength) for strength in (1, 0, 1))
    assert on == on_again != off

    path = server.base_directory / "models/calli/loras/mine.safetensors"
    (lora := Lora.load(defaults.EXAMPLE_LORA, pipe.base)).save(path)
    assert run_lora(lora=path.name) == on
    lora.ink_offset.neg_()
    lora.save(path)
    assert run_lora(lora=path.name) != on


def test_memory_is_bounded_over_200_mixed_prompts(server):
    rng, resident_bytes, cancelled_count = random.Random(0), [], 0
    expected = run_and_read_images(server, load_prompt(server, "lora"))
    for index in range(200):
        should_cancel = index % 10 == 0
        overrides = {
            "CalliCharIndex": {"text": "永和" * 100 if should_cancel else rng.choice(["永", "春风", "山"])},
            "CalliLoRALoader": {"strength": rng.random()},
            "CalliEncode": {"seed": index, "prompt": rng.choice(["楷书", "米芾", "草书", "篆书"])},
        }
        name = "lora" if should_cancel else rng.choice(["text", "lora", "sketch", "svg"])
        status = server.run_prompt(load_prompt(server, name, **overrides), should_cancel)["status"]
        cancelled_count += any(kind == "execution_interrupted" for kind, _ in status["messages"])
        assert should_cancel or status["status_str"] == "success"
        resident_bytes.append(psutil.Process(server.process.pid).memory_info().rss)
    assert cancelled_count == 20
    assert max(resident_bytes[150:]) < max(resident_bytes[50:100]) + 100 * 2**20
    assert np.array_equal(run_and_read_images(server, load_prompt(server, "lora")), expected)

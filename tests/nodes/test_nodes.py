"""The nodes' behavior, on stubs of ComfyUI."""

import json
import sys
from contextlib import suppress

import comfy_stubs
import numpy as np
import pypdfium2
import pytest
import torch
from comfy_fixtures import get_pack_module
from conftest import get_error_message, run_command
from fontTools.ttLib import TTFont
from PIL import Image

from calli_model import defaults

pytest_plugins = ["comfy_fixtures"]
EXAMPLE_LORA = "example (bundled)"


def convert_to_pixels(image):
    return (255 * image).round().byte().numpy()


@pytest.fixture(scope="module")
def model(nodes, pipe):
    return get_pack_module("caching").SizedValue(pipe)


@pytest.fixture(scope="module")
def write_glyphs(run_node, model):
    def write_glyphs(text, prompt, model=model, traditional=False):
        (chars,) = run_node("CalliCharIndex", text=text, traditional=traditional).values
        conditioning, _ = run_node("CalliEncode", model=model, prompt=prompt, chars=chars).values
        return run_node("CalliSampler", model=model, conditioning=conditioning, size=128).values

    return write_glyphs


@pytest.fixture(scope="module")
def sampled(write_glyphs):
    """The image, mask and glyphs of 春曉."""
    return write_glyphs("春晓", "楷书 颜真卿", traditional=True)


@pytest.fixture(scope="module")
def piece(run_node, model, sampled):
    (layout,) = run_node("CalliLayout", page_size="90x55mm").values
    return run_node("CalliCompose", model=model, glyphs=sampled[2], layout=layout).values[0]


def test_one_node_five_nodes_and_the_command_give_equal_pixels(run_node, model, sampled, tmp_path):
    run_command(
        "write", "春曉", "-p", "楷书 颜真卿", "--seed", 0, "--height", 256, "--dryness", 0.5, "-o", tmp_path / "a.png"
    )
    expected = np.asarray(Image.open(tmp_path / "a.png").convert("RGB"))
    composed, _ = run_node("CalliCompose", model=model, glyphs=sampled[2]).values
    painted = run_node("CalliPaint", piece=composed, height=256, dryness=0.5)
    written = run_node("CalliWrite", model=model, text="春曉", height=256, dryness=0.5)
    for output in (painted, written):
        assert np.array_equal(convert_to_pixels(output.values[0][0][0]), expected)


def test_automatic_sizes_are_multiples_of_8_and_the_mask_is_1_on_ink(run_node, model, sampled):
    composed, _ = run_node("CalliCompose", model=model, glyphs=sampled[2], format="条幅 scroll").values
    (image,), (mask,), _ = run_node("CalliPaint", piece=composed, paper="白 white", width=264).values
    assert mask.shape == image.shape[:3] and mask.shape[1] % 8 == mask.shape[2] % 8 == 0
    assert image[mask > 0.9].mean() < 0.3 and image[mask == 0].min() > 0.95
    assert torch.allclose(sampled[1], 1 - sampled[0][..., 0])


def test_style_picker_lists_every_style_and_each_choice_parses(nodes, run_node, pipe):
    options = {each.id: getattr(each, "options", []) for each in nodes["CalliStyle"].define_schema().inputs}
    assert {label.split()[0] for label in options["calligrapher"][1:]} == set(pipe.styles)
    for input_id, labels in options.items():
        for label in labels[1:]:
            style, warnings = pipe.parse_prompt(run_node("CalliStyle", **{input_id: label}).values[0])
            assert not warnings and (
                "calligrapher" not in input_id or label.split()[0] in style.requested.style_weights
            )
    first, second = options["calligrapher"][1:3]
    (prompt,) = run_node("CalliStyle", calligrapher=first, second_calligrapher=second, blend=0.3).values
    weights = pipe.parse_prompt(prompt)[0].requested.style_weights
    assert weights == pytest.approx({first.split()[0]: 0.7, second.split()[0]: 0.3})


def test_redo_with_default_seeds_changes_only_the_typed_character(run_node, model, sampled):
    first, second = (
        run_node("CalliRedo", model=model, glyphs=sampled[2], which="晓", size=128, candidates=2, pick=pick)
        for pick in (1, 2)
    )
    for output in (first, second):
        assert [torch.equal(*pair) for pair in zip(sampled[0], output.values[0], strict=True)] == [True, False]
    assert not torch.equal(first.values[0], second.values[0])
    assert first.ui["calli_candidates"] == second.ui["calli_candidates"]
    assert len(set(first.ui["calli_candidates"][0])) == len(first.ui["calli_glyphs"]) == 2


def test_a_connected_lora_writes_by_default_and_an_override_warns(run_node, model):
    (tuned,) = run_node("CalliLoRALoader", model=model, lora=EXAMPLE_LORA).values
    (chars,) = run_node("CalliCharIndex", text="永").values
    name = tuned.value.loras[0][0].name
    default = run_node("CalliEncode", model=tuned, chars=chars, prompt=run_node("CalliStyle").values[0])
    assert list(default.values[0].value.style.requested.style_weights) == [name] and not default.ui["calli_warnings"]
    (warning,) = run_node("CalliEncode", model=tuned, chars=chars, prompt="米芾").ui["calli_warnings"]
    assert name in warning


def test_a_converted_seal_warns_on_the_node(run_node, model, sampled):
    output = run_node("CalliCompose", model=model, glyphs=sampled[2], seals="李花")
    assert any("花" in warning for warning in output.ui["calli_warnings"])


@pytest.mark.parametrize(
    ("node_id", "inputs", "english", "chinese"),
    [
        ("CalliWrite", {"ink": "no such color"}, "Calli Write, input ink: ", ("一键书法", "墨色")),
        ("CalliWrite", {"prompt": "楷书 草书"}, "Calli Write, input prompt: ", ("一键书法", "提示词")),
        ("CalliWrite", {"text": "。"}, "Calli Write, input text: ", ("一键书法", "文字")),
        ("CalliLayout", {"margin": "wide"}, "Set Layout, input margin: ", ("版式设置", "页边距")),
        ("CalliLayout", {"page_size": "huge"}, "Set Layout, input page_size: ", ("版式设置", "纸张尺寸")),
        ("CalliSVG", {}, "Trace to SVG, input piece / glyphs: ", ("描为 SVG", "作品 / 单字")),
    ],
)
def test_errors_name_the_node_and_input_on_screen(run_node, monkeypatch, node_id, inputs, english, chinese):
    assert get_error_message(run_node, node_id, **inputs).startswith(english)
    monkeypatch.setitem(get_pack_module("localization").client_languages, "client", "zh")
    message = get_error_message(run_node, node_id, **inputs)
    assert all(label in message for label in chinese)


def test_an_error_in_the_text_names_the_node_that_holds_it(run_node, model):
    (chars,) = run_node("CalliCharIndex", text="𪚥").values
    message = get_error_message(run_node, "CalliEncode", model=model, chars=chars, prompt="草书")
    assert message.startswith("CharIndex, input text: ")


def test_a_client_with_no_browser_gets_the_stored_language(nodes, base_directory, monkeypatch):
    settings_path = base_directory / "user/default/comfy.settings.json"
    settings_path.parent.mkdir(parents=True)
    settings_path.write_text(json.dumps({"Comfy.Locale": "zh-TW"}))
    monkeypatch.setattr(sys.modules["server"].PromptServer.instance, "client_id", None)
    assert get_pack_module("localization").get_client_language() == "zh-TW"


@pytest.mark.parametrize("opacity", [1, 0.4])
def test_skeletonize_reads_a_transparent_image_from_its_mask(run_node, sampled, opacity):
    black = torch.zeros_like(sampled[0][:1])
    assert "input mask" in get_error_message(run_node, "CalliSkeletonize", image=black)
    (expected,) = run_node("CalliSkeletonize", image=sampled[0][:1], mask=torch.zeros(64, 64)).values
    (skeleton,) = run_node("CalliSkeletonize", image=black, mask=1 - opacity * sampled[1][:1]).values
    blur = torch.nn.AvgPool2d(16)
    blurred = torch.stack([blur(each[..., 0]).flatten() for each in (skeleton, expected)])
    assert torch.corrcoef(blurred)[0, 1] > 0.8


def test_saved_pdf_is_named_after_its_text_and_replaces_nothing(run_node, piece, base_directory):
    files = [run_node("CalliSavePiece", piece=piece).ui["files"] for _ in range(2)]
    assert [file["filename"] for (file,) in files] == ["春曉-1.pdf", "春曉-2.pdf"]
    (page,) = pypdfium2.PdfDocument(base_directory / "output/春曉-1.pdf")
    assert [side * 25.4 / 72 for side in page.get_size()] == pytest.approx([90, 55], abs=0.1)


def test_saved_font_is_named_after_its_style_and_can_supply_forms(run_node, model, base_directory):
    (file,) = run_node("CalliSaveFont", model=model, prompt="柳公权", chars="永", named_set="none").ui["files"]
    assert file["filename"] == "Calli 楷书 柳公权-1.ttf"
    path = (base_directory / "output" / file["filename"]).rename(base_directory / "models/calli/fonts/a.ttf")
    assert ord("永") in TTFont(path).getBestCmap()
    (font,), (chars,) = run_node("CalliFontLoader", font="a.ttf").values, run_node("CalliCharIndex", text="永").values
    conditioning, _ = run_node("CalliEncode", model=model, chars=chars, font=font).values
    assert conditioning.value.conditions[0].reference.source == "font"


def test_training_shows_the_samples_first_and_saves_where_the_loader_looks(nodes, run_node, model, sampled, tmp_path):
    sys.modules["folder_paths"].folder_names_and_paths["calli_loras"][0].insert(0, str(tmp_path))
    output = run_node("CalliTrainLoRA", model=model, name="../手", images=sampled[0], text="春曉", steps=1)
    assert sys.modules["server"].messages[-1]["output"]["images"]
    (file_name,) = output.ui["calli_saved_loras"]
    path = get_pack_module("model_paths").get_default_directory("calli_loras") / file_name
    assert file_name in nodes["CalliLoRALoader"].define_schema().inputs[1].options and not any(tmp_path.iterdir())
    assert run_node("CalliLoRALoader", model=model, lora=file_name).values[0].value.loras[0][0].name == "../手"

    fingerprint = nodes["CalliLoRALoader"].fingerprint_inputs(file_name)
    path.write_bytes(b"retrained")
    assert nodes["CalliLoRALoader"].fingerprint_inputs(file_name) != fingerprint
    assert "outside" in get_error_message(run_node, "CalliTrainLoRA", model=model, samples="../models")


def test_every_long_node_can_be_cancelled(run_node, model, sampled, piece, monkeypatch):
    (chars,) = run_node("CalliCharIndex", text="永").values
    conditioning, _ = run_node("CalliEncode", model=model, chars=chars).values
    monkeypatch.setattr(sys.modules["comfy.model_management"], "is_interrupted", True)
    for node_id, inputs in {
        "CalliWrite": {"model": model, "text": "永"},
        "CalliSampler": {"model": model, "conditioning": conditioning},
        "CalliRedo": {"model": model, "glyphs": sampled[2]},
        "CalliCompose": {"model": model, "glyphs": sampled[2], "inscription": "永"},
        "CalliBatch": {"model": model, "lines": "永"},
        "CalliPracticeSheet": {"model": model, "chars": chars},
        "CalliSkeletonize": {"image": sampled[0]},
        "CalliSplitPage": {"image": sampled[0][:1]},
        "CalliPaint": {"piece": piece, "width": 64},
        "CalliInscribe": {"piece": piece, "image": sampled[0]},
        "CalliSVG": {"piece": piece},
        "CalliSavePiece": {"piece": piece},
        "CalliSaveFont": {"model": model, "chars": "永", "named_set": "none"},
        "CalliTrainLoRA": {"model": model, "images": sampled[0], "text": "春曉"},
    }.items():
        with suppress(comfy_stubs.InterruptProcessingException):
            run_node(node_id, **inputs)
            pytest.fail(f"{node_id} ran to its end")


@pytest.mark.parametrize("method", ["none", "auto"])
def test_previews_obey_the_preview_setting(write_glyphs, monkeypatch, method):
    monkeypatch.setattr(sys.modules["comfy.cli_args"].args, "preview_method", method)
    (updates := sys.modules["comfy.utils"].updates).clear()
    write_glyphs("永", "楷书")
    assert updates and any(preview for _, _, preview in updates) == (method != "none")


@pytest.mark.parametrize(("vram_state", "device"), [("NORMAL_VRAM", "meta"), ("NO_VRAM", "cpu")])
def test_a_gpu_gets_half_precision_and_novram_gets_the_cpu(nodes, monkeypatch, vram_state, device):
    management, loaded = sys.modules["comfy.model_management"], []
    monkeypatch.setattr(management, "vram_state", management.VRAMState[vram_state])
    monkeypatch.setattr(management, "get_torch_device", lambda: torch.device("meta"))  # stands for a GPU
    monkeypatch.setattr(management, "load_models_gpu", lambda patchers, **_: loaded.extend(patchers))
    networks = get_pack_module("devices").load_pipeline(defaults.CHECKPOINT).networks
    assert (networks.dtype == torch.float16) == (device != "cpu")
    assert [(networks.get_ink_model(), torch.device(device))] == loaded


def test_socket_values_report_their_size_to_the_cache(model, sampled):
    def count_bytes(value):
        return sum(tensor.nbytes for tensor in value._comfy_cache_tensors())

    assert count_bytes(model) >= sum(parameter.nbytes for parameter in model.value.base.parameters())
    assert count_bytes(sampled[2]) >= sum(glyph.logits.nbytes for glyph in sampled[2].value)

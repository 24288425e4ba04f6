import json

import pytest
import torch
from conftest import get_error_message
from hypothesis import given
from hypothesis import strategies as st
from safetensors import safe_open
from safetensors.torch import load_file, save_file

from calli_model import CalliError, CalliPipeline, defaults
from calli_model.serialization.checkpoint import get_stored_name
from calli_model.serialization.safetensors_file import FORMAT_VERSION


def rewrite_header(source, path, **changes):
    with safe_open(source, "pt") as file:
        header = json.loads(file.metadata()["calli"])
    save_file(load_file(source), path, {"calli": json.dumps(header | changes)})
    return path


def test_invalid_files_are_refused(pipe, tmp_path):
    cut, foreign = tmp_path / "cut.safetensors", tmp_path / "foreign.safetensors"
    cut.write_bytes(defaults.CHECKPOINT.read_bytes()[:100_000])
    save_file({"weight": torch.zeros(2)}, foreign)
    for load in (CalliPipeline.load, pipe.with_lora):
        assert "There is no" in get_error_message(load, tmp_path / "missing")
        assert "incomplete" in get_error_message(load, cut)
        assert "another program" in get_error_message(load, foreign)
    assert "is a Calli LoRA" in get_error_message(CalliPipeline.load, defaults.EXAMPLE_LORA)
    assert "another family" in get_error_message(
        pipe.with_lora, rewrite_header(defaults.EXAMPLE_LORA, tmp_path / "a", family="other")
    )
    assert "newer" in get_error_message(
        pipe.with_lora, rewrite_header(defaults.EXAMPLE_LORA, tmp_path / "b", version=FORMAT_VERSION + 1)
    )


_JSON = st.recursive(
    st.none() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=2), inner, max_size=2),
    max_leaves=3,
)


@given(st.sampled_from(["kind", "version", "name", "script", "family", "alpha", "hands", "shapers"]), _JSON)
def test_any_lora_header_loads_or_is_refused(pipe, tmp_path_factory, key, value):
    path = rewrite_header(defaults.EXAMPLE_LORA, tmp_path_factory.getbasetemp() / "fuzzed", **{key: value})
    try:
        ((lora, _),) = pipe.with_lora(path).loras
    except CalliError as error:
        assert "\n" not in str(error)
    else:
        assert lora.script == "楷书"


def test_vit_names_of_transformers_4_and_5_are_stored_alike():
    old, new = "ink.skeleton_encoder.vit.encoder.layer.1.", "ink.skeleton_encoder.vit.layers.1."
    pairs = {
        "attention.attention.query": "attention.q_proj",
        "attention.output.dense": "attention.o_proj",
        "intermediate.dense": "mlp.fc1",
        "output.dense": "mlp.fc2",
    }
    for before, after in pairs.items():
        assert get_stored_name(f"{old}{before}.bias") == get_stored_name(f"{new}{after}.bias") == f"{new}{after}.bias"


@pytest.mark.parametrize("alpha", [0, -4, 1000, 1e30, float("nan")])
def test_an_implausible_alpha_is_refused(pipe, tmp_path, alpha):
    path = rewrite_header(defaults.EXAMPLE_LORA, tmp_path / "lora", alpha=alpha)
    assert "alpha" in get_error_message(pipe.with_lora, path)


@pytest.mark.parametrize("source", [defaults.CHECKPOINT, defaults.EXAMPLE_LORA])
def test_nan_weights_are_refused_at_load(pipe, tmp_path, source):
    tensors = load_file(source)
    next(iter(tensors.values())).view(-1)[0] = float("nan")
    with safe_open(source, "pt") as file:
        save_file(tensors, tmp_path / "damaged", file.metadata())
    load = CalliPipeline.load if source == defaults.CHECKPOINT else pipe.with_lora
    assert "NaN" in get_error_message(load, tmp_path / "damaged")


def test_the_configuration_keeps_its_released_header_keys(pipe):
    with safe_open(defaults.CHECKPOINT, "pt") as file:
        stored = json.loads(file.metadata()["calli"])["config"]
    written = json.loads(json.dumps(pipe.config.to_json()))
    assert {key: written[key] for key in stored} == stored

import errno
import json
import pickle

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from calli_model import defaults
from calli_model.errors import CalliError
from calli_model.serialization.quantization import dequantize_array, quantize_arrays
from calli_model.serialization.safetensors_file import FORMAT_VERSION, SafetensorsFile, save_safetensors_file

HEADER = {"config": {"hands": {"米芾": ["行书"], "傅山": ["行书"], "颜真卿": ["楷书"]}, "family": "f"}}


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "model.safetensors"
    save_safetensors_file(path, "checkpoint", {"weight": np.ones((2, 3), np.float16)}, HEADER)
    return path


def rewrite_file(path, edit_header=lambda header: header, replaced_arrays=None, sort_keys=False):
    with safe_open(path, "np") as file:
        header = json.loads(file.metadata()["calli"])
    contents = {name: array.copy() for name, array in load_file(path).items()} | (replaced_arrays or {})
    new_path = path.with_name("rewritten.safetensors")
    save_file(contents, new_path, {"calli": json.dumps(edit_header(header), sort_keys=sort_keys)})
    return new_path


def remove_key_order(header):
    return {key: value for key, value in header.items() if key != "key_order"}


def test_sorted_header_keeps_its_style_order(path):
    header = SafetensorsFile(rewrite_file(path, sort_keys=True), "checkpoint").header
    assert list(header["config"]["hands"]) == ["米芾", "傅山", "颜真卿"]
    assert header == {"kind": "checkpoint", "version": 2, **HEADER}


def test_released_header_opens_unless_it_was_sorted(path):
    assert SafetensorsFile(rewrite_file(path, remove_key_order), "checkpoint").header["config"] == HEADER["config"]
    with pytest.raises(CalliError, match="reordered the header"):
        SafetensorsFile(rewrite_file(path, remove_key_order, sort_keys=True), "checkpoint")


def test_bundled_checkpoint_with_reversed_styles_is_restored(tmp_path):
    def reverse_styles(header):
        return header | {"config": header["config"] | {"hands": dict(reversed(header["config"]["hands"].items()))}}

    with safe_open(defaults.CHECKPOINT, "np") as file:
        metadata = file.metadata()
    expected = list(json.loads(metadata["calli"])["config"]["hands"])
    save_file({"weight": np.ones(1)}, path := tmp_path / "header.safetensors", metadata)
    for file_path in (path, rewrite_file(path, reverse_styles)):
        assert list(SafetensorsFile(file_path, "checkpoint").header["config"]["hands"]) == expected


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_non_finite_values_are_refused(path, value):
    contents, weight = path.read_bytes(), np.array([[1, value]], np.float16)
    with pytest.raises(CalliError, match="weight holds NaN"):
        save_safetensors_file(path, "checkpoint", {"weight": weight}, HEADER)
    assert path.read_bytes() == contents
    for replaced_arrays in ({"weight": weight}, {"weight": np.ones((2, 3), np.int8), "weight.scale": weight[0]}):
        with pytest.raises(CalliError, match="holds NaN"):
            SafetensorsFile(rewrite_file(path, replaced_arrays=replaced_arrays), "checkpoint").read_arrays()


def raise_error(error):
    raise error


@pytest.mark.parametrize(
    "allocate",
    [
        lambda: torch.empty(2**60, dtype=torch.uint8),
        lambda: np.empty(2**60, np.uint8),
        lambda: raise_error(OSError(errno.ENOMEM, "无法分配内存")),
        lambda: raise_error(torch.cuda.OutOfMemoryError("CUDA out of memory.")),
    ],
)
def test_out_of_memory_is_not_reported_as_damage(path, allocate):
    file = SafetensorsFile(path, "checkpoint")
    with pytest.raises(CalliError, match="not enough memory"), file.convert_read_errors():
        allocate()


def test_truncated_file_is_refused_at_every_length(path):
    contents = path.read_bytes()
    for length in range(0, len(contents), 7):
        path.write_bytes(contents[:length])
        with pytest.raises(CalliError, match="is incomplete"):
            SafetensorsFile(path, "checkpoint")


def test_wrong_file_is_refused_with_its_cause(path, tmp_path):
    with pytest.raises(CalliError, match="is a Calli checkpoint"):
        SafetensorsFile(path, "LoRA")
    with pytest.raises(CalliError, match="newer Calli"):
        SafetensorsFile(rewrite_file(path, lambda header: header | {"version": FORMAT_VERSION + 1}), "checkpoint")
    with pytest.raises(CalliError, match="There is no LoRA file"):
        SafetensorsFile(tmp_path / "missing", "LoRA")
    save_file({"weight": np.ones(1)}, path)
    with pytest.raises(CalliError, match="another program"):
        SafetensorsFile(path, "checkpoint")


def test_int8_matrices_are_read_as_float32(path):
    rng = np.random.default_rng(0)
    contents = {
        "conv": rng.normal(size=(64, 8, 3, 3)),
        "bias": rng.normal(size=5000),
        "codes": np.ones((80, 80), np.int8),
    }
    save_safetensors_file(path, "table", quantize_arrays(contents), {})
    assert {name: array.dtype.name for name, array in load_file(path).items()} == {
        "conv": "int8",
        "conv.scale": "float32",
        "bias": "float64",
        "codes": "int8",
    }
    file = pickle.loads(pickle.dumps(SafetensorsFile(path, "table")))
    loaded = file.read_arrays()
    assert (file.header["version"], set(loaded), loaded["conv"].dtype) == (3, set(contents), np.float32)
    np.testing.assert_allclose(loaded["conv"], contents["conv"], atol=0.02)
    np.testing.assert_array_equal(loaded["bias"], contents["bias"])
    assert loaded["codes"].dtype == np.int8


@settings(max_examples=60, derandomize=True, deadline=None)
@given(arrays(np.float16, array_shapes(min_dims=2, max_dims=4), elements=st.floats(-1000, 1000, width=16)))
def test_quantization_error_is_at_most_half_a_level(matrix):
    stored = quantize_arrays({"weight": matrix}, min_size=0)
    errors = np.abs(dequantize_array(stored["weight"], stored["weight.scale"]) - matrix).reshape(len(matrix), -1)
    assert (errors.max(axis=1) <= np.abs(matrix.astype(float)).reshape(len(matrix), -1).max(axis=1) / 253).all()

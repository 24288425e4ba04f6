import errno
import random
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from conftest import ROOT, compute_iou, get_error_message
from PIL import Image
from transformers import BertConfig, BertModel

from calli_model import CalliPipeline, defaults
from calli_model.config import TransformerConfig
from calli_model.serialization.safetensors_file import SafetensorsFile
from training.base.presets import PRESETS
from training.base.run import train_base
from training.base.settings import PRESET_NAMES, BaseSettings
from training.lora.samples import load_samples
from training.lora.workflow import create_lora


@pytest.fixture(scope="module")
def bert_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("bert")
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *"楷隶书甲乙粗细扁长碑刻"]
    config = BertConfig(
        vocab_size=len(vocabulary), hidden_size=16, num_hidden_layers=1, num_attention_heads=2, intermediate_size=64
    )
    BertModel(config).save_pretrained(directory)
    (directory / "vocab.txt").write_text("\n".join(vocabulary), "utf-8")
    return directory


@pytest.fixture
def settings(shard_directory, bert_directory, tmp_path, monkeypatch):
    small = TransformerConfig(8, 1, 2)
    sizes = {"image_size": 32, "block_out_channels": (16, 16), "cross_attention_dim": 8, "style_dim": 16}
    for name, preset in PRESETS.items():
        tiny = replace(preset.architecture, **sizes, cross_attention_levels=1, vit=small, bert=small, deformation=small)
        monkeypatch.setitem(PRESETS, name, replace(preset, architecture=tiny))
    return BaseSettings(
        data_directory=shard_directory,
        output_directory=tmp_path,
        sample_count=16,
        batch_size=4,
        bert=str(bert_directory),
        min_glyphs=2,
    )


def find_differences(first, second, kind="checkpoint"):
    first, second = (SafetensorsFile(path, kind).read_arrays() for path in (first, second))
    return {name for name in first if not np.array_equal(first[name], second[name])}


@pytest.mark.parametrize("preset", PRESET_NAMES)
def test_each_preset_trains_loads_samples_and_takes_a_lora(settings, corpus_directory, tmp_path, preset):
    pipe = CalliPipeline.load(train_base(replace(settings, preset=preset)))
    assert (pipe.base.samples_seen, pipe.config.styles) == (16, {"甲": ["楷书"], "乙": ["隶书"]})
    assert {"loss.png", "ink.png"} < {path.name for path in tmp_path.iterdir()}
    first, second = pipe.write("春", "甲") + pipe.write("山", "甲")
    assert np.isfinite(first.logits).all() and not np.array_equal(first.logits, second.logits)
    assert pipe.restyle([Image.open(corpus_directory / "甲永.png")], "乙")[0].image(64).size == (64, 64)
    assert "another family" in get_error_message(pipe.with_lora, defaults.EXAMPLE_LORA)

    lora = create_lora(pipe, load_samples(corpus_directory).samples[:2], "丙", "楷书", steps=2).lora
    assert any(matrix.any() for name, matrix in lora.matrices.items() if "lora_B" in name)
    assert bool(lora.ink_offset.any()) == (preset != "paper")
    if preset == "paper":
        assert "not trained on 永" in get_error_message(pipe.write, "永", "甲")
        pretrained, frozen = BertModel.from_pretrained(settings.bert), pipe.base.ink.prompt_encoder.bert
        assert torch.equal(*(bert.encoder.layer[0].output.dense.weight.half() for bert in (pretrained, frozen)))


def test_a_resumed_run_equals_an_uninterrupted_one(settings, tmp_path):
    train_base(replace(settings, output_directory=tmp_path / "whole"))
    assert CalliPipeline.load(train_base(replace(settings, minutes=0))).base.samples_seen == 4
    assert CalliPipeline.load(train_base(settings)).base.samples_seen == 16
    assert not find_differences(tmp_path / "whole/state.safetensors", tmp_path / "state.safetensors", "training state")


def test_a_training_state_keeps_the_keys_of_format_2(settings, tmp_path):
    train_base(replace(settings, minutes=0))
    state = SafetensorsFile(tmp_path / "state.safetensors", "training state")
    assert state.header["version"] == 2 and {"step", "samples", "history"} <= state.header["tally"].keys()
    assert {
        *(f"ink.prompt_encoder.dial_table/{key}" for key in ("weight", "average", "step", "exp_avg", "exp_avg_sq")),
        "ink.unet.mid_block.resnets.0.conv1.weight/momentum",
        "structure.habit_table/average",
    } <= set(state.names)


def test_continued_training_keeps_the_base_model_id(settings, tmp_path):
    first = train_base(settings)
    continued = replace(settings, initial_checkpoint=first, stage="ink", learning_rate=0.1)
    second = train_base(replace(continued, output_directory=tmp_path / "second"))
    before, after = (CalliPipeline.load(path).base for path in (first, second))
    assert (after.config.base_model_id, after.samples_seen) == (before.config.base_model_id, 32)
    assert {name.split(".")[0] for name in find_differences(first, second)} == {"ink"}
    (tmp_path / "state.safetensors").unlink()
    assert "would replace" in get_error_message(train_base, continued)


def test_continued_training_adds_styles_and_keeps_loras_working(settings, pipe):
    later = CalliPipeline.load(train_base(replace(settings, initial_checkpoint=defaults.CHECKPOINT, sample_count=4)))
    assert later.config.styles == pipe.config.styles | {"甲": ["楷书"], "乙": ["隶书"]}
    assert later.base.structure.deformation_table[-2:].any(1).all()
    before, after = (each.with_lora(defaults.EXAMPLE_LORA).write("清", "楷书")[0].image() for each in (pipe, later))
    assert compute_iou(before, after) > 0.9


def test_adding_styles_leaves_every_other_weight_bit_identical(settings, tmp_path):
    initial = train_base(replace(settings, min_glyphs=100))  # neither style gets a name yet
    additions = replace(settings, stage="styles", initial_checkpoint=initial, output_directory=tmp_path / "styles")
    before, after = (CalliPipeline.load(path).base for path in (initial, train_base(additions)))
    assert list(after.config.styles) == ["甲", "乙"] and after.config.base_model_id == before.config.base_model_id
    for name, tensor in after.state_dict().items():
        old_rows = before.state_dict()[name]
        assert torch.equal(tensor[: len(old_rows)], old_rows)
    assert all(network.style_table[-2:].any(1).all() for network in (after.ink.prompt_encoder, after.structure))


def test_a_full_disk_keeps_the_last_state(settings, tmp_path, monkeypatch):
    one_step = replace(settings, minutes=0)
    train_base(one_step)
    before = {path.name: path.read_bytes() for path in tmp_path.glob("*.safetensors")}

    def write_partially(path, data):
        with path.open("wb") as file:
            file.write(data[:1000])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", write_partially)
        assert "No space" in get_error_message(train_base, one_step)
    assert {path.name: path.read_bytes() for path in tmp_path.glob("*.safetensors")} == before
    assert CalliPipeline.load(train_base(one_step)).base.samples_seen == 8


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"decay_by_time": True}, "--minutes"),
        ({"stage": "generator", "preset": "paper"}, "no preset paper"),
        ({"cuda_graph": True}, "CUDA graph"),
    ],
)
def test_conflicting_options_are_refused(settings, changes, cause):
    assert cause in get_error_message(lambda: train_base(replace(settings, **changes)))


def start_training(shard_directory, output_directory, *options, launcher=()):
    arguments = ["--init", defaults.CHECKPOINT, "-o", output_directory, "--batch", 2, "--save-every", 1, *options]
    command = [sys.executable, *launcher, "-m", "training", "base", shard_directory, *map(str, arguments)]
    return subprocess.Popen(command, cwd=ROOT)


@pytest.mark.slow
def test_two_processes_resume_exactly(shard_directory, tmp_path):
    launcher = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes", "2"]  # on the CPU, without a GPU
    for name, options in (("whole", ()), ("resumed", ("--minutes", 0)), ("resumed", ())):
        assert start_training(shard_directory, tmp_path / name, "--samples", 8, *options, launcher=launcher).wait() == 0
    whole, resumed = (tmp_path / name / "state.safetensors" for name in ("whole", "resumed"))
    assert SafetensorsFile(whole, "training state").header["tally"]["step"] == 2
    assert not find_differences(whole, resumed, "training state")


@pytest.mark.slow
def test_twenty_kills_lose_nothing(shard_directory, tmp_path):
    rng, directory, step = random.Random(0), tmp_path / "killed", 0
    for _ in range(20):
        process = start_training(shard_directory, directory, "--samples", 48)
        while process.poll() is None and not any(directory.glob(".calli-*.tmp.safetensors")):
            time.sleep(0.005)
        time.sleep(rng.random() * 0.8)
        process.kill()
        process.wait()
        for path in directory.glob(".calli-*.tmp*"):
            path.unlink()
        if step or (directory / "state.safetensors").exists():
            saved_step = SafetensorsFile(directory / "state.safetensors", "training state").header["tally"]["step"]
            assert saved_step >= step
            step = saved_step
    for name in ("killed", "whole"):
        assert start_training(shard_directory, tmp_path / name, "--samples", 48).wait() == 0
    assert step > 0
    assert not find_differences(*(tmp_path / name / "checkpoint.safetensors" for name in ("killed", "whole")))

import copy
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from conftest import CORPUS_CHARS, get_error_message

from calli_model.models.generator import GeneratorArchitecture, StructureGenerator
from calli_model.models.recognizer import RecognizerArchitecture, load_recognizer
from calli_model.serialization.safetensors_file import SafetensorsFile
from training.base.run import train_base
from training.base.settings import BaseSettings
from training.data.shards import list_shards, load_shards
from training.generator import distillation_task, generator_task, labeling, recognizer_task
from training.generator.batches import build_batch
from training.generator.character_table import tokenize_components
from training.generator.corpus import DeviceCorpus
from training.generator.generator_file import load_generator

TINY_GENERATOR = GeneratorArchitecture(
    block_out_channels=(8, 8, 64), transformer_depth=1, context_dim=64, vit_depth=1, embedding_dim=16
)


@pytest.fixture(scope="module")
def recognizer_path(shard_directory, tmp_path_factory):
    directory = tmp_path_factory.mktemp("recognizer")
    (directory / "ids_lv2.txt").write_text("鼻\t⿱自畀\n", "utf-8")
    tiny = RecognizerArchitecture(image_size=32, stage_channels=(16, 16), stage_block_counts=(0, 0), embedding_dim=16)
    settings = BaseSettings(
        data_directory=shard_directory,
        output_directory=directory,
        downloads_directory=directory,
        stage="recognizer",
        sample_count=150 * 32,
        batch_size=32,
    )
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(labeling, "list_reference_chars", lambda: CORPUS_CHARS)
        patch.setitem(recognizer_task.RECOGNIZER_PRESETS, "default", tiny)
        train_base(replace(settings, minutes=0))  # so that the rest of the run is a resumed one
    return train_base(settings)


@pytest.fixture(scope="module")
def corpus(shard_directory, recognizer_path):
    return DeviceCorpus(load_shards(list_shards(shard_directory)), load_recognizer(recognizer_path), ["甲", "乙"])


def test_the_recognizer_reads_characters_that_it_saw_only_as_references(recognizer_path):
    state = SafetensorsFile(recognizer_path.with_name("recognizer-state.safetensors"), "training state")
    assert state.header["tally"]["history"][-1]["validation accuracy"] >= 0.75


def test_characters_share_the_tokens_of_their_components():
    decompositions = {"妹": "⿰女未", "姐": "⿰女且", "妈": "⿰女马", "安": "⿱宀女"}
    first, second, _, stacked, other = (
        set(row) - {0} for row in tokenize_components("妹姐妈安山", decompositions).tolist()
    )
    assert (len(first & second), len(first & stacked), len(first & other)) == (2, 1, 0)


def test_the_recognizer_labels_glyphs_and_held_out_characters_get_no_weight(corpus):
    chars = np.array(corpus.chars)[corpus.labels]
    assert corpus.has_label.all() and chars[0] == "山"  # the unlabeled glyph sorts first
    assert set(chars[corpus.sampling_weights == 0]) == set(chars[corpus.validation_rows]) == set("永鼻")


def test_a_followed_skeleton_lies_on_its_ink(corpus):
    torch.manual_seed(0)
    batch = build_batch(corpus, torch.arange(48) % len(corpus.labels), 2, free_fraction=0)
    is_exact = batch.controls[:, 1] == 0
    assert is_exact.sum() > 5 and batch.ink[is_exact][batch.skeleton[is_exact] > 0.85].mean() > 0.9


def test_a_generator_step_reads_no_tensor_on_the_host(corpus):
    """A meta tensor has no values, so any read raises."""
    corpus = copy.copy(corpus)
    vars(corpus).update({name: value.to("meta") for name, value in vars(corpus).items() if torch.is_tensor(value)})
    network = StructureGenerator(2, TINY_GENERATOR).to("meta")
    batch = build_batch(corpus, torch.zeros(16, dtype=torch.long, device="meta"), 2)
    generator_task.compute_generator_loss(network, batch).backward()
    assert all(parameter.grad is not None for parameter in network.parameters())


def test_the_generator_trains_resumes_and_is_distilled(shard_directory, recognizer_path, tmp_path, monkeypatch):
    monkeypatch.setattr(generator_task, "GENERATOR_ARCHITECTURE", TINY_GENERATOR)
    shutil.copy(recognizer_path, tmp_path)
    settings = BaseSettings(
        data_directory=shard_directory,
        output_directory=tmp_path,
        stage="generator",
        sample_count=8,
        batch_size=4,
        min_glyphs=2,
    )
    assert "There is no generator" in get_error_message(train_base, replace(settings, stage="distillation"))
    first_step = load_generator(train_base(replace(settings, minutes=0)))[0]
    teacher, styles = load_generator(train_base(settings))
    assert styles == {"甲": ["楷书", "草书"], "乙": ["隶书"]} and (tmp_path / "generator.png").exists()

    monkeypatch.setattr(distillation_task, "_MIN_PROBABILITY", -1)  # an untrained teacher writes nothing legible
    student, student_styles = load_generator(train_base(replace(settings, stage="distillation")))
    assert student_styles == styles
    assert len({network.conv_out.bias.detach().numpy().tobytes() for network in (first_step, teacher, student)}) == 3

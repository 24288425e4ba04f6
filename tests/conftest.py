import os
import subprocess
import sys
from pathlib import Path

os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["LANGUAGE"] = "en"

import numpy as np
import pytest
from hypothesis import settings
from PIL import Image

from calli_model import CalliError, CalliPipeline, CharIndex
from calli_model.cli.app import calli
from calli_model.references.lookup import get_exact_reference
from calli_model.skeleton.strokes import draw_strokes
from calli_model.sources.exact_strokes import ExactStrokeSource
from training.cli import train

ROOT = Path(__file__).parent.parent
CORPUS_CHARS = "永鼻春山水人大天"
settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("quick")


def compute_iou(a, b):
    """Return the IoU of the dark pixels of two images."""
    a, b = np.asarray(a) < 128, np.asarray(b) < 128
    return (a & b).sum() / (a | b).sum()


def get_error_message(function, *arguments, **options):
    """Return the message of the CalliError that `function` raises, which must be one line."""
    with pytest.raises(CalliError) as caught:
        function(*arguments, **options)
    assert "\n" not in str(caught.value)
    return str(caught.value)


def run_command(*arguments):
    calli.main([str(each) for each in arguments], standalone_mode=False)


def run_train_command(*arguments):
    train.main([str(each) for each in arguments], standalone_mode=False)


def run_in_subprocess(module, *arguments, **options):
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONUTF8": "1"}
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", env=environment, check=False, **options)


def build_styled_strokes(pipe, text, prompt, seed=0):
    """Return each character's deformed strokes and ligatures, without sampling any ink."""
    conditioning = pipe.encode_text(CharIndex.of(text), prompt, seed)
    return [
        skeleton.polylines for skeleton in ExactStrokeSource(pipe.networks).build_skeletons(conditioning.conditions)
    ]


@pytest.fixture(scope="session")
def pipe():
    return CalliPipeline.load(device="cpu")


@pytest.fixture(scope="session")
def poem(pipe):
    return pipe.write("春眠不觉晓", "楷书 颜真卿", seed=0)


@pytest.fixture(scope="session")
def corpus_directory(tmp_path_factory):
    """A data set of two synthetic styles. 永 and 鼻 are in the validation split, and one image is unlabeled."""
    directory = tmp_path_factory.mktemp("corpus")
    rows = ["file_name,char,script,style"]
    for style, script, width in (("甲", "楷书", 3), ("乙", "clerical", 8)):
        for char in CORPUS_CHARS:
            ink = draw_strokes(get_exact_reference(char, "楷书").strokes, 128, width)
            Image.fromarray(255 - ink).save(directory / f"{style}{char}.png")
            rows.append(f"{style}{char}.png,{char},{script},{style}")
    Image.open(directory / "甲山.png").save(directory / "0.png")
    (directory / "metadata.csv").write_text("\n".join([*rows, "0.png,,草书,甲"]), "utf-8")
    return directory


@pytest.fixture(scope="session")
def shard_directory(corpus_directory, tmp_path_factory):
    directory = tmp_path_factory.mktemp("shards")
    run_train_command("prepare", corpus_directory, "-o", directory)
    return directory

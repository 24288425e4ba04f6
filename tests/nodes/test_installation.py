"""Install as ComfyUI Manager does, into an old and a new environment. This downloads PyTorch."""

import os
import subprocess
import sys

import pytest
from conftest import ROOT
from PIL import Image
from uv import find_uv_bin

pytestmark = pytest.mark.slow
ENVIRONMENTS = {
    "old": ("3.12", ["torch", "transformers==4.57.6", "numpy==1.26.4", "opencv-contrib-python-headless==4.10.0.84"]),
    "new": (sys.executable, ["torch", "transformers", "numpy"]),
}


@pytest.mark.parametrize("name", ENVIRONMENTS)
def test_installation_changes_no_shared_library(name, tmp_path):
    interpreter, requirements = ENVIRONMENTS[name]
    subprocess.run([find_uv_bin(), "venv", "--seed", "--python", interpreter, tmp_path / "venv"], check=True)
    python = tmp_path / ("venv/Scripts/python.exe" if os.name == "nt" else "venv/bin/python")
    subprocess.run([find_uv_bin(), "pip", "install", "--python", python, *requirements], check=True)

    def run_python(*arguments):
        return subprocess.run([python, *arguments], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout

    versions_before = set(run_python("-m", "pip", "freeze").split())
    for line in (ROOT / "requirements.txt").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            run_python("-m", "pip", "install", "--no-compile", line)
    run_python("install.py")

    versions_after = set(run_python("-m", "pip", "freeze").split())
    assert versions_before <= versions_after
    assert sum(each.startswith(b"opencv") for each in versions_after) == 1
    run_python("-m", "pip", "check")
    run_python("-c", "import peft; from diffusers import UNet2DConditionModel; from transformers import BertModel")
    run_python("-m", "calli_model.cli", "write", "永", "-p", "楷书", "--seal", "清风", "-o", tmp_path / "piece.png")
    assert Image.open(tmp_path / "piece.png").convert("L").getextrema()[0] < 64

import re
import runpy
import shlex
import shutil
from contextlib import suppress
from pathlib import Path

import pytest
from conftest import ROOT, run_command
from PIL import Image
from sampling_stubs import SamplingStartedError, forbid_sampling  # noqa: F401

from calli_model import defaults


def list_documented_commands():
    pages = [ROOT / "README.md", ROOT / "README.zh.md", *sorted((ROOT / "docs").glob("*.md"))]
    text = "\n".join(page.read_text("utf-8") for page in pages).replace("\\\n", " ")
    return list(dict.fromkeys(re.findall(r"^(?:pip install \. && )?calli (.*)", text, re.MULTILINE)))


@pytest.fixture(autouse=True)
def create_example_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "workflows/inputs", "workflows/inputs")
    shutil.copytree(ROOT / "docs/examples", "docs/examples")
    shutil.copy(defaults.EXAMPLE_LORA, "mine.safetensors")


@pytest.mark.usefixtures("forbid_sampling")
@pytest.mark.parametrize("line", list_documented_commands())
def test_the_options_pass_every_check(line, capsys):
    with suppress(SamplingStartedError):
        run_command(*shlex.split(line, comments=True))
        assert capsys.readouterr().out  # a command that samples nothing has finished


@pytest.mark.slow
@pytest.mark.parametrize("line", list_documented_commands())
def test_the_command_runs(line, capsys):
    arguments = shlex.split(line, comments=True)
    run_command(*arguments)
    output = capsys.readouterr().out
    assert output
    assert "-o" not in arguments or Path(arguments[arguments.index("-o") + 1]).stem in output


def test_the_library_example_runs():
    pages = (page.read_text("utf-8") for page in sorted((ROOT / "docs").glob("*.md")))
    blocks = (block for page in pages for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    Path("example.py").write_text(next(block for block in blocks if "scroll.png" in block), "utf-8")
    runpy.run_path("example.py")
    assert Image.open("scroll.png").height == 2000

"""Install Calli's libraries into ComfyUI's Python without replacing those that other node packs use.

ComfyUI Manager runs this script after requirements.txt. A requirements file cannot express either rule below.

- The latest diffusers needs a huggingface-hub that transformers 4 rejects. One resolver run, with the shared libraries
  held at their installed versions, selects the latest diffusers that works with them.
- All four OpenCV distributions write the same `cv2` directory, so one is installed only if there is none.
"""

import subprocess
import sys
from importlib.metadata import distributions
from importlib.util import find_spec
from pathlib import Path

SHARED_LIBRARIES = ("numpy", "tokenizers", "torch", "transformers")
RESOLVED_REQUIREMENTS = ("accelerate>=1.2", "diffusers>=0.33", "matplotlib>=3.7", "peft>=0.17", "transformers>=4.50.3")
OPENCV_REQUIREMENT = "opencv-python-headless>=4.8"


def list_requirements() -> list[str]:
    """Return the requirement specifiers to install besides requirements.txt, for the running interpreter."""
    pins = [f"{name}=={installed.version}" for name in SHARED_LIBRARIES for installed in distributions(name=name)]
    return [*pins, *RESOLVED_REQUIREMENTS, *([] if find_spec("cv2") else [OPENCV_REQUIREMENT])]


def main() -> int:
    """Run the installer and return its exit status. An environment created by uv has no pip."""
    installer = [sys.executable, "-m", "pip"] if find_spec("pip") else ["uv", "pip"]
    target = [] if find_spec("pip") else ["--python", sys.executable]
    requirements_path = str(Path(__file__).with_name("requirements.txt"))
    return subprocess.call([*installer, "install", *target, "-r", requirements_path, *list_requirements()])


if __name__ == "__main__":
    sys.exit(main())

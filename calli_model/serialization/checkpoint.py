"""A checkpoint: every weight in float16, with the model configuration in its header."""

import re
from pathlib import Path

import torch

from ..config import ModelConfig
from ..model import CalliModel
from .safetensors_file import SafetensorsFile, save_safetensors_file

# transformers 5 renamed the ViT's parameters. Files use its names, whichever version wrote them.
_VIT_NAMES = {
    r"encoder\.layer\.": "layers.",
    r"attention\.attention\.([qkv])[a-z]+": r"attention.\1_proj",
    r"attention\.output\.dense": "attention.o_proj",
    r"intermediate\.dense": "mlp.fc1",
    r"output\.dense": "mlp.fc2",
}
# The tensor keys of attributes that have been renamed since the format was released.
_RELEASED_NAMES = {"attribute_table": "dial_table", "deformation_table": "habit_table"}


def get_stored_name(name: str) -> str:
    """Return the tensor key under which files store the parameter `name` of a `state_dict`."""
    name = ".".join(_RELEASED_NAMES.get(part, part) for part in name.split("."))
    if ".vit." in name:
        for old, new in _VIT_NAMES.items():
            name = re.sub(old, new, name)
    return name


def save_checkpoint(model: CalliModel, path: Path) -> None:
    """Write `model` to `path` atomically."""
    arrays = {
        get_stored_name(name): weight.detach().half().cpu().numpy() for name, weight in model.state_dict().items()
    }
    save_safetensors_file(
        path, "checkpoint", arrays, {"config": model.config.to_json(), "samples_seen": model.samples_seen}
    )


def load_checkpoint(path: Path) -> CalliModel:
    """Load the model in float32, on the CPU, in evaluation mode."""
    file = SafetensorsFile(path, "checkpoint")
    with file.convert_read_errors(), torch.random.fork_rng(devices=[]):  # Initializers draw from the global RNG.
        model = CalliModel(ModelConfig.from_json(file.header["config"]), int(file.header["samples_seen"]))
        model.load_state_dict({name: torch.from_numpy(file[get_stored_name(name)]) for name in model.state_dict()})
    return model.eval()

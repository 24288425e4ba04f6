"""The file of a trained structure generator: int8 matrices, with its architecture and styles in the header."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from calli_model.models.generator import GeneratorArchitecture, StructureGenerator
from calli_model.serialization.quantization import quantize_arrays
from calli_model.serialization.safetensors_file import SafetensorsFile, save_safetensors_file

type StyleScripts = dict[str, list[str]]  # each style's scripts, in the order of the style embeddings


def create_header(generator: StructureGenerator, styles: StyleScripts) -> dict[str, Any]:
    return {"architecture": asdict(generator.architecture), "styles": styles}


def build_from_header(header: dict[str, Any]) -> tuple[StructureGenerator, StyleScripts]:
    return StructureGenerator(len(header["styles"]), GeneratorArchitecture(**header["architecture"])), header["styles"]


def save_generator(generator: StructureGenerator, styles: StyleScripts, path: Path) -> None:
    arrays = {name: tensor.detach().cpu().numpy() for name, tensor in generator.state_dict().items()}
    save_safetensors_file(path, "generator", quantize_arrays(arrays), create_header(generator, styles))


def load_generator(path: Path) -> tuple[StructureGenerator, StyleScripts]:
    file = SafetensorsFile(path, "generator")
    with file.convert_read_errors():
        generator, styles = build_from_header(file.header)
        generator.load_state_dict({name: torch.from_numpy(file[name]) for name in generator.state_dict()})
    return generator, styles

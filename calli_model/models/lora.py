"""A style LoRA: low-rank updates to the ink U-Net under peft's key names, and the style's embeddings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

import torch
from torch import Tensor, nn

from ..errors import CalliError
from ..messages import translate
from ..prompt.vocabulary import SCRIPTS
from ..references.storage import SKELETON_KEYS, SkeletonTable, encode_skeletons
from ..serialization.safetensors_file import SafetensorsFile, save_safetensors_file
from ..skeleton.strokes import Strokes
from ..structure.deformation_parameters import PARAMETER_COUNT

if TYPE_CHECKING:
    from ..model import CalliModel

PEFT_PREFIX, _DOWN_SUFFIX, _UP_SUFFIX = "base_model.model.", ".lora_A.weight", ".lora_B.weight"
_MAX_ALPHA_PER_RANK = 8  # training writes 1
_MAX_MIXTURE_WEIGHT = 1.01  # 1, with room for rounding


@dataclass(frozen=True, eq=False, kw_only=True)
class Lora:
    name: str  # selects it in a prompt
    script: str
    base_model_id: str
    alpha: float
    matrices: dict[str, Tensor] = field(repr=False)
    ink_weights: dict[str, float]  # the mixture of built-in styles that the ink model starts from
    ink_offset: Tensor = field(repr=False)  # (style_dim,), added to that mixture's embedding
    structure_weights: dict[str, float]  # the mixture of scripts and styles that the deformation model uses
    deformation_parameters: Tensor = field(repr=False)  # (PARAMETER_COUNT,)
    references: dict[str, Strokes] = field(default_factory=dict, repr=False)  # character -> its sample's skeleton

    def save(self, path: Path) -> None:
        tensors = self.matrices | {"ink_offset": self.ink_offset, "habits": self.deformation_parameters}
        header = {
            "name": self.name,
            "script": self.script,
            "family": self.base_model_id,
            "alpha": self.alpha,
            "hands": self.ink_weights,
            "shapers": self.structure_weights,
        }
        arrays = {name: tensor.detach().half().cpu().numpy() for name, tensor in tensors.items()}
        if self.references:
            header["chars"] = "".join(self.references)
            arrays |= encode_skeletons(list(self.references.values()))
        save_safetensors_file(path, "LoRA", arrays, header)

    @classmethod
    def load(cls, path: Path, model: "CalliModel") -> Self:
        """Read a LoRA, and raise CalliError unless it fits `model`."""
        file = SafetensorsFile(path, "LoRA")
        with file.convert_read_errors():
            header = file.header
            arrays, chars = file.read_arrays(), header.get("chars", "")
            references = {}
            if chars:
                skeletons = SkeletonTable({name: arrays.pop(name) for name in SKELETON_KEYS})
                references = {char: skeletons[row] for row, char in enumerate(chars)}
            tensors = {name: torch.from_numpy(array).float() for name, array in arrays.items()}
            lora = cls(
                name=header["name"].strip(),
                script=header["script"],
                base_model_id=header["family"],
                alpha=float(header["alpha"]),
                ink_weights={name: float(weight) for name, weight in header["hands"].items()},
                ink_offset=tensors.pop("ink_offset").flatten(),
                structure_weights={name: float(weight) for name, weight in header["shapers"].items()},
                deformation_parameters=tensors.pop("habits").view(PARAMETER_COUNT),
                matrices=tensors,
                references=references,
            )
            lora._validate(model, path.name)
        return lora

    def _validate(self, model: "CalliModel", file_name: str) -> None:
        if self.base_model_id != model.config.base_model_id:
            raise CalliError(
                translate(
                    "{name} was trained for another family of checkpoints. "
                    "Load it with its own checkpoint, or train it again.",
                    name=file_name,
                )
            )
        if missing := sorted({*self.ink_weights, *self.structure_weights} - {*SCRIPTS, *model.config.styles}):
            raise CalliError(
                translate(
                    "{name} builds on {styles}, which this checkpoint lacks. Use a later checkpoint.",
                    name=file_name,
                    styles=", ".join(missing),
                )
            )
        rank = min(len(matrix) for key, matrix in self.matrices.items() if key.endswith(_DOWN_SUFFIX))
        if not 0 < self.alpha <= _MAX_ALPHA_PER_RANK * rank:
            raise CalliError(
                translate(
                    "{name} has alpha {alpha:g}, but at rank {rank} it must be above 0 and at most {maximum}. "
                    "Download or train it again.",
                    name=file_name,
                    alpha=self.alpha,
                    rank=rank,
                    maximum=_MAX_ALPHA_PER_RANK * rank,
                )
            )
        tensors = [self.ink_offset, self.deformation_parameters, *merge_loras(model.ink.unet, [(self, 1.0)]).values()]
        weights = [*self.ink_weights.values(), *self.structure_weights.values()]
        if not (
            self.name
            and self.script in SCRIPTS
            and len(self.ink_offset) == model.config.architecture.style_dim
            and all(0 <= weight <= _MAX_MIXTURE_WEIGHT for weight in weights)
            and all(tensor.isfinite().all() for tensor in tensors)
        ):
            raise ValueError("The LoRA's name, script, mixture weights or tensors are invalid.")

    def compute_updates(self) -> Iterator[tuple[str, Tensor]]:
        """Yield each U-Net parameter's name, and its (out_channels, fan_in) update at scale 1."""
        for layer in sorted({key.removesuffix(_DOWN_SUFFIX).removesuffix(_UP_SUFFIX) for key in self.matrices}):
            down, up = self.matrices[layer + _DOWN_SUFFIX], self.matrices[layer + _UP_SUFFIX]
            yield (
                f"{layer.removeprefix(PEFT_PREFIX)}.weight",
                up.flatten(1) @ down.flatten(1) * (self.alpha / len(down)),
            )


@torch.no_grad()
def merge_loras(unet: nn.Module, loras: Iterable[tuple[Lora, float]]) -> dict[str, Tensor]:
    """Return, by name, the merged value of each parameter that the scaled LoRAs update. `unet` is not modified."""
    merged: dict[str, Tensor] = {}
    for lora, scale in loras:
        for name, update in lora.compute_updates():
            weight = merged.get(name, unet.get_parameter(name))
            merged[name] = weight.add(update.view(weight.shape), alpha=scale)
    return merged

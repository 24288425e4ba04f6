"""Fit a new style's structure, so that typed text has its proportions as well as its strokes.

The result is a mixture of styles by name, and deformation parameters. Neither refers to a network weight, so both
remain valid on a later checkpoint.
"""

from collections.abc import Sequence

import numpy as np
import torch

from calli_model.model import CalliModel
from calli_model.models.deformation_model import StrokeBatch, get_structure_weights, pad_control_points
from calli_model.prompt.style import StyleCondition
from calli_model.prompt.vocabulary import SCRIPTS
from calli_model.references.lookup import get_exact_reference
from calli_model.structure.deformation_parameters import PARAMETER_COUNT
from calli_model.types import Array

from ..data.deformation_batches import DeformationBatch, compute_deformation_loss
from ..data.reference_registration import register_references
from ..data.shards import Label
from ..deformation_fitting import fit_deformation_parameters
from .samples import TrainingSample

_MAX_SAMPLE_COUNT = 96
_INVERSE_TEMPERATURE = 12  # how sharply one sample prefers the styles that predict it best


@torch.no_grad()
def fit_structure(model: CalliModel, samples: Sequence[TrainingSample], script: str) -> tuple[dict[str, float], Array]:
    """Return the weight of each script and style, and the deformation parameters. Only labeled samples count."""
    config, network = model.config, model.structure
    labeled = [sample for sample in samples if sample.char and network]
    labeled = labeled[:: len(labeled) // _MAX_SAMPLE_COUNT + 1]
    results = register_references(
        [Label(sample.char, script, "") for sample in labeled], [sample.strokes for sample in labeled], model
    )
    registrations = [result for result in results if result]
    if not registrations or network is None:
        return {script: 1.0}, np.zeros(PARAMETER_COUNT)

    # The nearest structure may be another script's: a printed font is level, like 隶书.
    styles = [StyleCondition(script)]
    styles += [StyleCondition(main, {name: 1.0}) for name, (main, *_) in config.styles.items() if main != "篆书"]
    candidates = torch.tensor([get_structure_weights(style, config) for style in styles])
    strokes = StrokeBatch.collate(
        [each.control_points for each in registrations], [each.has_stroke_order for each in registrations]
    )
    targets = pad_control_points([each.target_points for each in registrations])
    errors = torch.stack(
        [compute_deformation_loss(network, DeformationBatch(strokes, row[None], targets)) for row in candidates]
    )
    posterior = (-_INVERSE_TEMPERATURE * len(registrations) ** 0.5 * errors.log()).softmax(0)
    weights = (posterior @ candidates).numpy().round(3)

    references = [reference for each in registrations if (reference := get_exact_reference(each.char, script))]
    skeletons = [sample.strokes for sample, result in zip(labeled, results, strict=True) if result]
    named = {name: float(weight) for name, weight in zip([*SCRIPTS, *config.styles], weights, strict=True) if weight}
    return named, fit_deformation_parameters(network, weights, references, skeletons)

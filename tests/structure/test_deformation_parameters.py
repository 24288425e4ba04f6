from itertools import chain, combinations

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from calli_model.models.deformation_model import get_structure_weights
from calli_model.prompt.style import StyleCondition
from calli_model.references.lookup import get_exact_reference
from calli_model.skeleton.strokes import transform_points
from calli_model.structure.deformation import StructureCondition, deform_references
from calli_model.structure.deformation_parameters import (
    ANGLE_BIN_COUNT,
    LIGATURE_LENGTH_OFFSET,
    PARAMETER_COUNT,
    ROTATIONS,
    compute_log_aspect,
    resample_evenly,
    rotate_segments,
)
from calli_model.structure.ligatures import add_ligatures
from training.deformation_fitting import fit_deformation_parameters


def test_fitted_aspect_and_slant_generalize_to_other_characters(pipe):
    network, config = pipe.base.structure, pipe.config
    weights = np.array(get_structure_weights(StyleCondition("楷书"), config))

    def deform(text, parameters):
        references, rngs = (
            [get_exact_reference(char, "楷书") for char in text],
            map(np.random.default_rng, range(len(text))),
        )
        return references, deform_references(
            network, references, StructureCondition(weights, parameters), 1, list(rngs)
        )

    def shear(strokes):
        return transform_points(strokes, lambda points: points @ np.array([[1, -0.15], [0, 0.7]]))

    def measure(glyphs):
        slants = [np.divide(*(strokes[0][-1] - strokes[0][0])[::-1]) for strokes in glyphs]
        return np.array([np.mean([compute_log_aspect(each) for each in glyphs]), np.mean(slants)])

    references, plain = deform("春風書道清明言青", np.zeros(PARAMETER_COUNT))
    parameters = fit_deformation_parameters(network, weights, references, [shear(each) for each in plain])
    (_, before), (_, after) = (deform("正直再車更", each) for each in (np.zeros(PARAMETER_COUNT), parameters))
    expected = measure([shear(each) for each in before])
    assert (np.abs(measure(after) - expected) < 0.45 * np.abs(measure(before) - expected)).all()


@given(st.sampled_from("田東國我雷"), st.integers(0, 10**6))
def test_rotations_keep_strokes_in_contact(char, seed):
    strokes = resample_evenly(get_exact_reference(char, "楷书").strokes)
    rotations = 0.3 * np.sin(np.linspace(0, 4 * np.pi, ANGLE_BIN_COUNT) + np.random.default_rng(seed).uniform(0, 7))
    before, after = (
        np.array([np.linalg.norm(a[:, None] - b, axis=2).min() for a, b in combinations(each, 2)])
        for each in (strokes, rotate_segments(strokes, rotations, has_stroke_order=True))
    )
    assert after[before < 0.02].max() < 0.04


def test_ligature_length_follows_the_samples(pipe):
    network = pipe.base.structure
    weights = np.array(get_structure_weights(StyleCondition("行书"), pipe.config))
    references = [get_exact_reference(char, "行书") for char in "江州心以小点洲照"]
    deformed = deform_references(
        network,
        references,
        StructureCondition(weights, np.zeros(PARAMETER_COUNT)),
        1,
        [np.random.default_rng(0)] * len(references),
    )
    lifted, joined = ([[*chain(*add_ligatures(strokes, offset))] for strokes in deformed] for offset in (-0.3, 0.3))
    less, more = (
        fit_deformation_parameters(network, weights, references, targets)[LIGATURE_LENGTH_OFFSET]
        for targets in (lifted, joined)
    )
    assert less < -0.1 and more > 0


def test_noise_in_the_samples_does_not_tilt_horizontals(pipe):
    network, rng = pipe.base.structure, np.random.default_rng(0)
    weights = np.array(get_structure_weights(StyleCondition("隶书"), pipe.config))
    references = [get_exact_reference(char, "隶书") for char in "春書言青正直車更"]
    deformed = deform_references(
        network, references, StructureCondition(weights, np.zeros(PARAMETER_COUNT)), 1, [rng] * len(references)
    )
    noisy = [
        transform_points(resample_evenly(strokes), lambda points: points + rng.normal(0, 0.004, points.shape))
        for strokes in deformed
    ]
    rotations = np.degrees(fit_deformation_parameters(network, weights, references, noisy)[ROTATIONS])
    rising, falling = rotations[-10:-4], rotations[4:10]
    assert falling.max() - rising.min() < 1

import numpy as np

from calli_model.references.lookup import get_exact_reference
from calli_model.structure.contacts import constrain_displacements
from calli_model.structure.control_points import sample_control_points


def test_a_stroke_may_not_be_moved_through_another():
    points = sample_control_points(get_exact_reference("田", "楷书").strokes)
    displacements = np.zeros_like(points)
    displacements[3, :, 1] = np.linspace(-0.25, 0, points.shape[1])  # the upright grows out of the top, as in 由
    assert constrain_displacements(points, displacements)[3, 0, 1] > -0.09
    assert np.array_equal(constrain_displacements(points, displacements / 20), displacements / 20)

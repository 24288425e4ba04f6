"""Use the segmentation network to remove what is not part of the character in an image of one character."""

import cv2
import numpy as np

from ..skeleton.strokes import compute_distance_transform
from ..types import Array
from .denoising import remove_rules, remove_specks
from .labeling import read_glyphs
from .matting import WEAK_PROBABILITY, estimate_coverage, restrict_coverage, select_components
from .segmenter import estimate_character_size, segment_image

_SEGMENTED_SIZE = 56  # px; the long side of the character when the network reads it
_CONFIDENT_SCORE = 0.45  # of the center; with less, the recognizer must confirm a removal
_MAX_COMPONENT_COUNT = 150  # more is dithering or noise
_MIN_AGREEMENT = 0.45  # precision and recall against the network's ink, under which the color separation has failed
_CERTAIN_SCORE = 0.65  # with more, the recognizer cannot veto the removal of distant marks
_CLUSTER_RADIUS = 0.08  # in character sizes; components closer than twice this form one cluster
_BOX_RADIUS = 0.56  # half the side of the character's box, as a fraction of its predicted long side


def remove_stray_marks(pixels: Array, ink: Array) -> Array:
    """Erase ticks, grids and parts of neighbors from `ink`, or replace `ink` where it missed the character.

    Losing a stroke changes the character, so a mark is erased only if it lies outside the character's box, the
    network rejects it or gives it to a neighbor, and the recognizer does not read the character better with it.

    Args:
        pixels: (H, W, 3) RGB from 0 to 1.
        ink: (H, W) float32 coverage from color separation, which may be empty.
    """
    rgb = cv2.convertScaleAbs(pixels, alpha=255)
    size = estimate_character_size(rgb)
    if size is None:
        return ink
    segmentation = segment_image(rgb, _SEGMENTED_SIZE / size)
    centers, scores, sizes = segmentation.find_centers()
    if not len(scores):
        return ink
    mask = segmentation.ink > 0.3
    centrality = np.exp(-4 * np.square(centers / mask.shape[::-1] - 0.5).sum(1))
    main_index = (scores**2 * sizes * centrality).argmax()
    center, radius = centers[main_index], _BOX_RADIUS * sizes[main_index]

    def upsample(values: Array) -> Array:
        return cv2.resize(values.view(np.uint8), ink.shape[::-1], interpolation=cv2.INTER_NEAREST).view(bool)

    rows, columns = np.indices(mask.shape) + 0.5
    distances = np.maximum(np.abs(columns - center[0]), np.abs(rows - center[1]))
    is_in_box = upsample(distances < radius)
    is_accepted = upsample(cv2.dilate(mask.view(np.uint8), np.ones((3, 3), np.uint8)))
    reach = np.ones((2 * round(size / _SEGMENTED_SIZE) + 1,) * 2, np.uint8)
    is_near_ink = cv2.dilate((ink > 0.5).view(np.uint8), reach).view(bool)
    expected, actual = upsample(segmentation.ink > 0.5) & is_in_box, (ink > 0.5) & is_in_box
    recall, precision = (
        np.count_nonzero(subset & superset) / max(int(np.count_nonzero(subset)), 1)
        for subset, superset in ((expected, is_near_ink), (actual, is_accepted))
    )
    candidate = ink
    is_noisy = cv2.connectedComponents((ink > 0.5).view(np.uint8), connectivity=4)[0] > _MAX_COMPONENT_COUNT
    if is_noisy or recall < _MIN_AGREEMENT or (precision < _MIN_AGREEMENT and scores[main_index] > _CERTAIN_SCORE):
        coverage = estimate_coverage(rgb, segmentation.ink)
        candidate = remove_specks(remove_rules(restrict_coverage(coverage, mask, segmentation.ink > WEAK_PROBABILITY)))

    is_ink = candidate > 0.5
    is_border = np.ones(ink.shape, bool)
    is_border[1:-1, 1:-1] = False
    is_foreign = upsample(np.hypot(*(segmentation.votes - center).transpose(2, 0, 1)) > 0.7 * radius)
    is_far = upsample(distances > 1.3 * radius)
    # Separate marks, such as ticks.
    is_detached = ~select_components(compute_distance_transform(is_ink) < _CLUSTER_RADIUS * size, expected, 0)
    is_stray = select_components(is_ink, ~is_in_box & ~is_accepted, 0.6) & is_detached
    # Lines that cross the character and extend far from it: all that the network rejects of them.
    is_distant = is_ink & ~is_accepted & is_far
    is_crossed = select_components(is_ink, is_distant, 0.05) & select_components(is_ink, is_border, 0)
    is_stray |= is_crossed & ~is_accepted
    is_stray |= is_crossed & select_components(is_ink & ~is_stray, ~is_in_box, 0.99)
    # Parts of neighbors, in clusters that the border cuts.
    is_neighbor = select_components(is_ink & ~is_stray, ~is_in_box & (is_foreign | (is_far & is_detached)), 0.6)
    clusters = compute_distance_transform(is_neighbor) < _CLUSTER_RADIUS * size
    is_stray |= is_neighbor & select_components(clusters, is_neighbor & is_border, 0)
    if is_stray.any():
        candidate = remove_specks(candidate * (cv2.dilate(is_stray.view(np.uint8), np.ones((3, 3), np.uint8)) == 0))
    if candidate is ink or candidate.max() <= 0.5:
        return ink
    is_certain = scores[main_index] > _CERTAIN_SCORE and is_stray.any() and is_far[is_stray].mean() > 0.7
    # No stroke lies half a character away from the rest, however well the whole may read.
    is_remote = is_stray.any() and not (is_stray & upsample(distances < 1.8 * radius)).any()
    if ink.max() <= 0.5 or is_certain or (is_remote and scores[main_index] > _CONFIDENT_SCORE):
        return candidate
    before, after = read_glyphs([ink, candidate])
    is_confirmed = scores[main_index] > _CONFIDENT_SCORE or after.confidence > max(before.confidence, 0.4)
    is_changed = before.char != after.char and before.confidence > max(after.confidence - 0.1, 0.3)
    return candidate if is_confirmed and not is_changed else ink

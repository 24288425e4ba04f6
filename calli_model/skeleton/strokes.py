"""Stroke center lines as polylines: geometry and rasterization."""

from collections.abc import Callable

import cv2
import numpy as np

from ..types import Array

# Each stroke is (points, 2): x then y, from 0 to 1 across the canvas. A dot may be a single point.
type Strokes = list[Array]

CANVAS_SIZE = 256  # px; glyphs are thinned and lines are drawn at this size
GLYPH_EXTENT = 0.875  # the long side of a fitted glyph, as a fraction of the canvas
SKELETON_EXTENT = 0.83  # the same for its skeleton, which stops short of the edges of the ink
PROXIMITY_DECAY = 10  # px from a line at which its proximity is 1/e
_SUBPIXEL_BITS = 4


def compute_arc_lengths(stroke: Array) -> Array:
    """The distance along the stroke to each of its points."""
    steps = stroke[1:] - stroke[:-1]
    return np.concatenate([[0.0], np.hypot(steps[:, 0], steps[:, 1]).cumsum()])


def resample_stroke(stroke: Array, count: int) -> Array:
    """`count` evenly spaced points from one end to the other."""
    arc_lengths = compute_arc_lengths(stroke)
    target_lengths = np.arange(count) * (arc_lengths[-1] / max(count - 1, 1))
    return np.column_stack(
        [np.interp(target_lengths, arc_lengths, stroke[:, 0]), np.interp(target_lengths, arc_lengths, stroke[:, 1])]
    )


def smooth_stroke(stroke: Array, sigma: float) -> Array:
    """Blur a stroke along its length by `sigma`, in its own units. The ends stay where they are."""
    count = int(compute_arc_lengths(stroke)[-1] / sigma * 2) + 1
    if count < 3:
        return stroke[[0, -1]]
    points = resample_stroke(stroke, count)
    kernel_radius = min(5, count - 1)
    # Mirroring through each end point keeps it fixed, and keeps the stroke's direction there.
    padded = np.concatenate(
        [2 * points[0] - points[kernel_radius:0:-1], points, 2 * points[-1] - points[-2 : -kernel_radius - 2 : -1]]
    )
    return cv2.GaussianBlur(padded, (1, 2 * kernel_radius + 1), 0, sigmaY=2)[kernel_radius:-kernel_radius]


def simplify_stroke(stroke: Array, tolerance: float) -> Array:
    """The fewest points that stay within `tolerance` of the stroke."""
    if len(stroke) > 2 and np.abs(stroke[0] - stroke[-1]).max() <= 2 * tolerance:
        middle = len(stroke) // 2  # OpenCV would move the ends of a closed line
        return np.concatenate(
            [simplify_stroke(stroke[: middle + 1], tolerance)[:-1], simplify_stroke(stroke[middle:], tolerance)]
        )
    return cv2.approxPolyDP(stroke.astype(np.float32), tolerance, closed=False)[:, 0]


def transform_points(strokes: Strokes, transform: Callable[[Array], Array]) -> Strokes:
    """Apply one function of (points, 2) to all the strokes at once."""
    return np.split(transform(np.concatenate(strokes)), np.cumsum([len(stroke) for stroke in strokes])[:-1])


def compute_bounds(strokes: Strokes) -> tuple[Array, Array]:
    """The center and the (width, height) of the bounding box."""
    points = np.concatenate(strokes)
    low, high = points.min(0), points.max(0)
    return (low + high) / 2, high - low


def fit_strokes(strokes: Strokes, extent: float) -> Strokes:
    """Center the strokes, with a long side of `extent`."""
    center, size = compute_bounds(strokes)
    return transform_points(strokes, lambda points: (points - center) * (extent / max(size.max(), 1e-3)) + 0.5)


def draw_strokes(strokes: Strokes, size: int, width: int = 1) -> Array:
    """(size, size) uint8, with lines of 255 on 0."""
    lines = transform_points(
        strokes, lambda points: np.rint((points * size - 0.5) * 2**_SUBPIXEL_BITS).astype(np.int32)
    )
    lines = [line if len(line) > 1 else line.repeat(2, 0) for line in lines]
    return cv2.polylines(np.zeros((size, size), np.uint8), lines, False, 255, width, cv2.LINE_8, _SUBPIXEL_BITS)


def compute_distance_transform(mask: Array) -> Array:
    """Each pixel's distance to the nearest true pixel, float32."""
    return cv2.distanceTransform((mask == 0).view(np.uint8), cv2.DIST_L2, 5)


def compute_distance_field(strokes: Strokes, size: int) -> Array:
    """(size, size) distances to the nearest line, in px at CANVAS_SIZE."""
    return cv2.resize(
        compute_distance_transform(draw_strokes(strokes, CANVAS_SIZE)), (size, size), interpolation=cv2.INTER_AREA
    )


def render_proximity_map(strokes: Strokes, size: int) -> Array:
    """The networks' skeleton input: (size, size) float32, 1 on a line and fading to 0 away from it.

    A threshold of this field is already a stroke of even width, so only the stroke style remains to be learned.
    """
    return np.exp(compute_distance_field(strokes, size) * np.float32(-1 / PROXIMITY_DECAY))

"""Measure a character's shape, in the same way for scans and for generated glyphs."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from ..types import Array


class ShapeStatistics(NamedTuple):
    """Lengths are in the mask's pixels."""

    size: float  # the bounding box's longer side
    hull_area: float  # of the convex hull
    stroke_length: float  # half the perimeter
    stroke_width: float  # area / stroke_length
    centroid_offset: float  # the center of mass, right of the bounding box's center

    @property
    def size_features(self) -> tuple[float, float, float]:
        """Scale-invariant predictors of the log size: the logs of complexity, boldness and compactness."""
        complexity, boldness = max(self.stroke_length / self.size, 1.0), self.stroke_width / self.size
        return math.log(complexity), math.log(boldness), math.log(max(self.hull_area / self.size**2, 0.2))


def measure_shape(mask: Array) -> ShapeStatistics:
    """Measure a (height, width) boolean mask that is True on ink. A blank mask measures as one pixel."""
    pixels = np.ascontiguousarray(mask).view(np.uint8)
    left, _, width, height = cv2.boundingRect(pixels)
    if not width:
        return ShapeStatistics(1.0, 1.0, 1.0, 1.0, 0.0)
    contours, _ = cv2.findContours(pixels, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    stroke_length = max(sum(cv2.arcLength(contour, True) for contour in contours) / 2, 1.0)
    hull_area = cv2.contourArea(cv2.convexHull(np.concatenate(contours)))
    moments = cv2.moments(pixels, True)
    centroid_offset = moments["m10"] / moments["m00"] + 0.5 - left - width / 2
    return ShapeStatistics(
        max(width, height), hull_area, stroke_length, moments["m00"] / stroke_length, centroid_offset
    )

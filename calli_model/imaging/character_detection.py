"""Turn the network's maps into character instances, and cut each out at the scan's resolution."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from ..types import Array
from .matting import WEAK_PROBABILITY, estimate_coverage, restrict_coverage
from .page import Box
from .segmentation_network import CHARACTER_SIZE
from .segmenter import Segmentation

_INK_PROBABILITY = 0.3
_MAX_VOTE_DISTANCE = 0.5 * CHARACTER_SIZE  # px from a pixel's vote to the center that it is assigned to
_MAJORITY_FRACTION = 0.8  # a connected component goes whole to an instance that has this much of it
_MAX_EXCESS_REDNESS = 20  # levels of red minus green, out of 255
_CROP_MARGIN = 10  # px of the segmentation around an instance, from which its background is estimated


@dataclass(frozen=True, eq=False)
class Instance:
    """The ink of one detected character, in px of the segmentation."""

    points: Array  # (N, 2) int32 x and y of its pixels
    score: float  # the network's confidence, from 0 to 1

    @property
    def box(self) -> Box:
        left, top, width, height = cv2.boundingRect(self.points)
        return left, top, width, height

    @property
    def center(self) -> Array:
        return (self.points.min(0) + self.points.max(0) + 1) / 2

    def merge(self, other: Self) -> Self:
        return type(self)(np.vstack([self.points, other.points]), max(self.score, other.score))


def detect_instances(segmentation: Segmentation) -> tuple[list[Instance], float]:
    """The characters in no particular order, and the fraction of the ink that belongs to none."""
    centers, scores, _ = segmentation.find_centers()
    is_ink = segmentation.ink > _INK_PROBABILITY
    if not len(centers) or not is_ink.any():
        return [], 1.0
    limits = np.array(is_ink.shape[::-1]) - 1
    center_x, center_y = centers.clip(0, limits).astype(int).T
    seeds = np.ones(is_ink.shape, np.uint8)
    seeds[center_y, center_x] = 0
    _, regions = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    center_by_region = np.zeros(regions.max() + 1, int)
    center_by_region[regions[center_y, center_x]] = np.arange(len(centers))

    points = np.argwhere(is_ink)[:, ::-1].astype(np.int32)
    votes = segmentation.get_votes(points)
    vote_x, vote_y = votes.clip(0, limits).astype(int).T
    nearest = center_by_region[regions[vote_y, vote_x]]
    unassigned = len(centers)
    owners = np.where(np.hypot(*(votes - centers[nearest]).T) < _MAX_VOTE_DISTANCE, nearest, unassigned)

    component_count, components = cv2.connectedComponents(is_ink.view(np.uint8))
    components = components[is_ink].astype(np.int64)
    pairs, counts = np.unique(components << 32 | owners, return_counts=True)
    majorities = pairs[counts > _MAJORITY_FRACTION * np.bincount(components)[pairs >> 32]]
    component_owners = np.full(component_count, -1)
    component_owners[majorities >> 32] = majorities & 0xFFFFFFFF
    owners = np.where(component_owners[components] >= 0, component_owners[components], owners)

    *groups, leftover = np.split(
        points[np.argsort(owners, kind="stable")], np.bincount(owners, minlength=unassigned + 1).cumsum()[:-1]
    )
    instances = [Instance(group, float(score)) for group, score in zip(groups, scores, strict=True) if len(group) > 8]
    return instances, len(leftover) / len(points)


def remove_seals(pixels: Array, segmentation: Segmentation, instances: list[Instance]) -> list[Instance]:
    """Drop the instances whose ink in the uint8 RGB scan `pixels` is much redder than that of most others.

    The network sees too little of a page to tell a row of seals from writing in red ink.
    """
    scale = np.array(pixels.shape[1::-1]) / segmentation.ink.shape[::-1]
    colors = np.array([pixels[*((each.points + 0.5) * scale).astype(int).T[::-1]].mean(0) for each in instances])
    redness = colors[:, 0] - colors[:, 1]
    # Pale ink shows the paper's color, so a character may be as red as either the typical ink or the paper.
    paper = np.median(pixels[:: pixels.shape[0] // 32 + 1, :: pixels.shape[1] // 32 + 1], (0, 1))
    limit = max(np.median(redness), paper[0] - paper[1]) + _MAX_EXCESS_REDNESS
    return [instance for instance, value in zip(instances, redness, strict=True) if value < limit]


def cut_instance(pixels: Array, segmentation: Segmentation, instance: Instance) -> tuple[Box, Array] | None:
    """The box of `instance` in the (H, W, 3) uint8 scan `pixels`, and its float32 coverage. None if it is too faint."""
    shape = np.array(segmentation.ink.shape[::-1])
    start = np.maximum(instance.points.min(0) - _CROP_MARGIN, 0)
    stop = np.minimum(instance.points.max(0) + 1 + _CROP_MARGIN, shape)
    (left, top), (right, bottom) = np.rint(np.array([start, stop]) * pixels.shape[1::-1] / shape).astype(int).tolist()
    probability = segmentation.ink[start[1] : stop[1], start[0] : stop[0]]
    mask = np.zeros(probability.shape, bool)
    mask[*(instance.points - start).T[::-1]] = True
    is_neighbor = cv2.dilate(((probability > _INK_PROBABILITY) & ~mask).view(np.uint8), np.ones((5, 5), np.uint8))
    weak_mask = mask | ((probability > WEAK_PROBABILITY) & (is_neighbor == 0))
    coverage = restrict_coverage(estimate_coverage(pixels[top:bottom, left:right], probability), mask, weak_mask)
    x, y, width, height = cv2.boundingRect((coverage > 0.5).view(np.uint8))
    return ((left + x, top + y, width, height), coverage[y : y + height, x : x + width]) if width else None

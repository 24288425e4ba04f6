"""Trace ink into strokes.

Thinning leaves spurs at a brush's corners and kinks where strokes cross. Both leak the glyph's style,
and a font or a pen has neither, so tracing prunes the spurs and carries each stroke straight through its junctions.
"""

import math
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

import cv2
import numpy as np

from ..types import Array
from .strokes import CANVAS_SIZE, Strokes, compute_distance_transform, simplify_stroke, smooth_stroke
from .thinning import DEFAULT_METHOD, count_neighbors, thin

_MAX_SPUR_RADII = 0.6  # a branch that stands out from its stroke by fewer radii than this is a corner of the brush
_MIN_CONTINUATION_COSINE = math.cos(math.radians(42))  # branches that meet within this angle are one stroke
_NO_JUNCTION = 0  # the junction label of an end that meets nothing


@dataclass
class _Branch:
    points: Array  # (n, 2), in pixels
    ends: list[int]  # the junction at its first point, and at its last


_End = tuple[int, int]  # a branch's index, and 0 for its first point or 1 for its last


def trace_strokes(ink: Array, method: str = DEFAULT_METHOD) -> Strokes:
    """The strokes of a square boolean image: at least one per connected component, unless `method` erased it."""
    ink = _fill_pinholes(ink)
    radius = compute_distance_transform(~ink)
    lines = thin(ink, method)
    if method != DEFAULT_METHOD:
        lines = thin(lines)  # Zhang-Suen leaves staircases, whose every step would count as a junction
    branches, centers = _extract_branches(lines)
    radii = [float(radius[round(y), round(x)]) for x, y in centers]
    branches = _merge_crossings(_prune_spurs(branches, radius, radii), centers, radii)
    links = _link_branches(branches, centers, radii)
    used_junctions = {junction for branch in branches for junction in branch.ends}
    paths = _chain_branches(branches, links, centers)
    paths += [
        centers[[junction]] for junction in range(1, len(centers)) if junction not in used_junctions and radii[junction]
    ]
    return [
        simplify_stroke(smooth_stroke((path + 0.5) / len(ink), 2.5 / CANVAS_SIZE), 0.3 / CANVAS_SIZE) for path in paths
    ]


def _fill_pinholes(ink: Array) -> Array:
    """Fill holes far smaller than the stroke width: dry ink would otherwise thin into a mesh."""
    contours, hierarchy = cv2.findContours(ink.astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    if not contours:
        return ink
    width = 2 * ink.sum() / max(sum(cv2.arcLength(contour, True) for contour in contours), 1)
    max_area = min(0.22 * width**2, 0.0007 * ink.size)
    holes = [
        hole
        for hole, link in zip(contours, hierarchy[0], strict=True)
        if link[3] >= 0 and cv2.contourArea(hole) < max_area
    ]
    return cv2.fillPoly(ink.astype(np.uint8), holes, 1).view(bool) if holes else ink


def _extract_branches(lines: Array) -> tuple[list[_Branch], Array]:
    """Cut thinned lines at their junctions. Also gives each junction's center, by its label."""
    junctions = lines & (count_neighbors(lines) > 2)
    _, junction_labels, _, centers = cv2.connectedComponentsWithStats(junctions, ltype=cv2.CV_16U)
    centers[_NO_JUNCTION] = 0
    kernel = np.ones((3, 3), np.uint8)
    max_labels = cv2.dilate(junction_labels, kernel)
    min_labels = cv2.erode(junction_labels - np.uint16(1), kernel) + np.uint16(
        1
    )  # zero wraps round, so it is never the lowest
    segments = lines - junctions
    is_tip = count_neighbors(segments) < 2
    contours, hierarchy = cv2.findContours(segments, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    branches = []
    for index, contour in enumerate(contours):
        if hierarchy[0, index, 3] >= 0:
            continue
        points = contour[:, 0]
        tips = np.flatnonzero(is_tip[points[:, 1], points[:, 0]])
        # The outline of an open line runs to its far tip and back; a ring has no tip.
        points = points[tips[0] : tips[-1] + 1] if len(tips) else np.concatenate([points, points[:1]])
        first, last = int(max_labels[points[0, 1], points[0, 0]]), int(min_labels[points[-1, 1], points[-1, 0]])
        branches.append(_Branch(points, [first, _NO_JUNCTION if len(points) == 1 and first == last else last]))
    return branches, centers


def _prune_spurs(branches: list[_Branch], radius: Array, radii: list[float]) -> list[_Branch]:
    retained = []
    for branch in branches:
        if branch.ends.count(_NO_JUNCTION) == 1:
            x, y = branch.points[0 if branch.ends[0] == _NO_JUNCTION else -1]
            junction_radius = radii[max(branch.ends)]
            extent = math.dist(branch.points[0], branch.points[-1]) + 1 + radius[y, x]
            if extent - junction_radius < max(_MAX_SPUR_RADII * junction_radius, 1.5):
                continue
        retained.append(branch)
    return retained


def _merge_crossings(branches: list[_Branch], centers: Array, radii: list[float]) -> list[_Branch]:
    """Two crossing strokes thin into two forks and a short bridge. Make that one junction, in place."""
    merged: dict[int, int] = {}
    retained = []
    for branch in sorted(branches, key=lambda branch: len(branch.points)):
        a, b = branch.ends
        if (
            _NO_JUNCTION not in (a, b)
            and a != b
            and a not in merged
            and b not in merged
            and len(branch.points) < max(radii[a], radii[b])
        ):
            merged[a] = merged[b] = a
            centers[a] = (centers[a] + centers[b]) / 2
            radii[a], radii[b] = max(radii[a], radii[b]), 0
        else:
            retained.append(branch)
    return [_Branch(branch.points, [merged.get(end, end) for end in branch.ends]) for branch in retained]


def _link_branches(branches: list[_Branch], centers: Array, radii: list[float]) -> dict[_End, _End]:
    """Pair the ends that continue each other. Trims the kinks off the branches and centers the junctions, in place."""
    ends_by_junction: dict[int, list[_End]] = defaultdict(list)
    for index, branch in enumerate(branches):
        for side, junction in enumerate(branch.ends):
            if junction != _NO_JUNCTION:
                ends_by_junction[junction].append((index, side))
    links: dict[_End, _End] = {}
    for junction, ends in ends_by_junction.items():
        tips, headings = {}, {}
        for index, side in ends:
            outward = branches[index].points[:: 1 - 2 * side]
            outward = outward[min(int(0.8 * radii[junction]), len(outward) // 3) if len(ends) > 2 else 0 :]
            branches[index].points = outward[:: 1 - 2 * side]
            heading = complex(
                *(outward[min(int(radii[junction]) + 5, len(outward) - 1)] - (outward[0] + centers[junction]) / 2)
            )
            tips[index, side], headings[index, side] = outward[0], heading / (abs(heading) or 1)
        midpoints = []
        for cosine, a, b in sorted(
            ((headings[a] * headings[b].conjugate()).real, a, b) for a, b in combinations(ends, 2)
        ):
            if a not in links and b not in links and (len(ends) == 2 or -cosine > _MIN_CONTINUATION_COSINE):
                links[a], links[b] = b, a
                midpoints.append((tips[a] + tips[b]) / 2)
        if midpoints:
            centers[junction] = sum(midpoints) / len(midpoints)
    return links


def _chain_branches(branches: list[_Branch], links: dict[_End, _End], centers: Array) -> list[Array]:
    """Chain linked branches into paths: open ones first, so that what is left is rings."""
    ends = [(index, side) for index in range(len(branches)) for side in (0, 1)]
    visited: set[int] = set()
    paths = []
    for start in sorted(ends, key=lambda end: end in links):
        segments: list[Array] = []
        end: _End | None = start
        while end is not None and end[0] not in visited:
            index, side = end
            visited.add(index)
            before, after = branches[index].ends[side], branches[index].ends[1 - side]
            if before != _NO_JUNCTION and not segments:
                segments.append(centers[before, None])
            segments.append(branches[index].points[:: 1 - 2 * side])
            if after != _NO_JUNCTION:
                segments.append(centers[after, None])
            end = links.get((index, 1 - side))
        if segments:
            paths.append(np.concatenate(segments, dtype=float))
    return paths

"""Reference skeletons on disk: one file of quantized polylines for each source, which keeps that source's license."""

import lzma
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from ..serialization.safetensors_file import SafetensorsFile, save_safetensors_file
from ..skeleton.strokes import Strokes
from ..types import Array

SKELETON_KEYS = ("strokes", "lengths", "steps")
_GRID_SIZE = 256


def compress_array(values: Array) -> Array:
    """Integers from 0 to 255, as a flat uint8 array of xz data."""
    return np.frombuffer(lzma.compress(values.astype(np.uint8).tobytes(), preset=9), np.uint8)


def decompress_array(compressed: Array) -> Array:
    return np.frombuffer(lzma.decompress(compressed.tobytes()), np.uint8)


def encode_skeletons(skeletons: Sequence[Strokes]) -> dict[str, Array]:
    """The compressed arrays under SKELETON_KEYS: strokes of each skeleton, points of each stroke, and point deltas."""
    strokes = [stroke for skeleton in skeletons for stroke in skeleton]
    points = (np.concatenate(strokes) * _GRID_SIZE).clip(0, _GRID_SIZE - 1).astype(np.uint8)
    stroke_counts, point_counts = np.array(list(map(len, skeletons))), np.array(list(map(len, strokes)))
    if max(stroke_counts.max(), point_counts.max()) > 255:
        raise ValueError("A skeleton may have at most 255 strokes of 255 points.")
    deltas = np.diff(points, axis=0, prepend=np.zeros((1, 2), np.uint8))  # modulo 256; they compress better than points
    return dict(zip(SKELETON_KEYS, map(compress_array, (stroke_counts, point_counts, deltas)), strict=True))


class SkeletonTable:
    """The sequence of skeletons that `encode_skeletons` encoded."""

    def __init__(self, arrays: Mapping[str, Array]) -> None:
        stroke_counts, point_counts, deltas = (decompress_array(arrays[key]) for key in SKELETON_KEYS)
        self._stroke_offsets = np.append(0, stroke_counts.cumsum(dtype=np.int64))
        self._point_offsets = np.append(0, point_counts.cumsum(dtype=np.int64))
        self._points = deltas.reshape(-1, 2).cumsum(0, dtype=np.uint8)

    def __len__(self) -> int:
        return len(self._stroke_offsets) - 1

    def __getitem__(self, row: int) -> Strokes:
        row = range(len(self))[row]
        return [
            (self._points[self._point_offsets[index] : self._point_offsets[index + 1]] + np.float32(0.5)) / _GRID_SIZE
            for index in range(*self._stroke_offsets[row : row + 2])
        ]


def save_references(path: Path, skeletons: Mapping[str, Strokes], notice: str) -> None:
    arrays = encode_skeletons(list(skeletons.values()))
    save_safetensors_file(path, "forms", arrays, {"chars": "".join(skeletons), "notice": notice})


class ReferenceFile:
    """A mapping from character to skeleton. The points are decompressed when the first skeleton is read."""

    def __init__(self, path: Path) -> None:
        self._file = SafetensorsFile(path, "forms")
        self._rows = {char: row for row, char in enumerate(self._file.header["chars"])}

    def __contains__(self, char: str) -> bool:
        return char in self._rows

    @cached_property
    def _table(self) -> SkeletonTable:
        with self._file.convert_read_errors():
            return SkeletonTable({key: self._file[key] for key in SKELETON_KEYS})

    def __getitem__(self, char: str) -> Strokes:
        return self._table[self._rows[char]]

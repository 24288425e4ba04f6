"""Prepared glyphs on disk. Shards are memory-mapped, so each glyph costs only one 32-byte table row in memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import cv2
import numpy as np
from numpy.random import Generator

from calli_model.config import ModelConfig
from calli_model.errors import CalliError
from calli_model.messages import translate
from calli_model.prompt.style import StyleCondition
from calli_model.serialization.safetensors_file import SafetensorsFile, save_safetensors_file
from calli_model.skeleton.strokes import Strokes
from calli_model.types import Array

from .split import Split, get_split

SHARD_DIRECTORY = "glyphs"
_COORDINATE_SCALE = 4096  # stored units per canvas side
# The tensor key and dtype of each `StoredRegistration` field. `char` is a code point, and 0 marks no registration.
REGISTRATION_COLUMNS = {
    "char": ("variant", "i4"),
    "has_stroke_order": ("ordered", "?"),
    "stroke_count": ("count", "i2"),
    "error": ("error", "f4"),
    "is_inlier": ("faithful", "?"),
}
_ROW_DTYPE = np.dtype(
    [(name, "i4") for name in ("shard_index", "index", "label", "class_index", "registration_index")]
    + [(name, dtype) for name, (_, dtype) in REGISTRATION_COLUMNS.items()]
)
type StyleClass = tuple[str, str]  # a script and a style


@dataclass(frozen=True, slots=True)
class Label:
    char: str  # empty if the glyph is unlabeled
    script: str
    style: str

    def get_style_condition(self, config: ModelConfig) -> StyleCondition:
        """A style that the model does not name counts as the plain script."""
        return StyleCondition(self.script, {self.style: 1.0} if self.style in config.styles else {})


@dataclass
class EncodedGlyph:
    label: Label
    png: Array  # uint8 bytes of a one-bit PNG
    strokes: Strokes

    @classmethod
    def encode(cls, label: Label, ink: Array, strokes: Strokes) -> Self:
        options = [cv2.IMWRITE_PNG_BILEVEL, 1, cv2.IMWRITE_PNG_COMPRESSION, 6]
        return cls(label, cv2.imencode(".png", ink.view(np.uint8), options)[1].ravel(), strokes)


def quantize_points(points: Array) -> Array:
    return np.rint(points * _COORDINATE_SCALE).astype(np.int16)


def _dequantize_points(points: Array) -> Array:
    return points.astype(np.float32) / _COORDINATE_SCALE


def pack_ragged(name: str, rows: Sequence[Array]) -> dict[str, Array]:
    """Concatenate arrays of unequal length, and add their offsets."""
    return {name: np.concatenate(rows), f"{name}.starts": np.cumsum([0, *map(len, rows)])}


def _read_ragged_row(file: SafetensorsFile, name: str, index: int) -> Array:
    return file.read_rows(name, *file.read_rows(f"{name}.starts", index, index + 2).tolist())


def pack_skeletons(skeletons: Sequence[Strokes]) -> dict[str, Array]:
    points = [quantize_points(np.concatenate(strokes)) for strokes in skeletons]
    lengths = [np.array([len(stroke) for stroke in strokes], np.int16) for strokes in skeletons]
    return pack_ragged("points", points) | pack_ragged("lengths", lengths)


def _read_skeleton(file: SafetensorsFile, index: int) -> Strokes:
    points = _dequantize_points(_read_ragged_row(file, "points", index))
    return np.split(points, _read_ragged_row(file, "lengths", index).cumsum()[:-1])


def get_registration_path(shard_path: Path) -> Path:
    return shard_path.parent.parent / "fits" / shard_path.name


def save_shard(path: Path, glyphs: Sequence[EncodedGlyph]) -> None:
    classes = list(dict.fromkeys((glyph.label.script, glyph.label.style) for glyph in glyphs))
    arrays = {
        **pack_ragged("ink", [glyph.png for glyph in glyphs]),
        **pack_skeletons([glyph.strokes for glyph in glyphs]),
        "char": np.array([ord(glyph.label.char or "\0") for glyph in glyphs], np.int32),
        "kind": np.array([classes.index((glyph.label.script, glyph.label.style)) for glyph in glyphs], np.int32),
    }
    get_registration_path(path).unlink(missing_ok=True)  # it describes the glyphs that this shard replaces
    save_safetensors_file(path, "shard", arrays, {"kinds": classes})


@dataclass(frozen=True, slots=True)
class StoredRegistration:
    """A reference skeleton registered to a real glyph. See `reference_registration.Registration`."""

    file: SafetensorsFile
    index: int
    char: str
    has_stroke_order: bool
    stroke_count: int
    error: float
    is_inlier: bool  # whether the registered strokes could be the glyph's own skeleton

    def read_control_points(self) -> tuple[Array, Array]:
        """Return the (strokes, points, 2) control points on the reference, and on the real glyph."""
        pairs = _dequantize_points(_read_ragged_row(self.file, "handles", self.index))
        return pairs[:, 0], pairs[:, 1]

    def read_strokes(self) -> Strokes:
        return _read_skeleton(self.file, self.index)


@dataclass(frozen=True, slots=True)
class StoredGlyph:
    label: Label
    shard: SafetensorsFile
    index: int
    registration: StoredRegistration | None

    def read_ink(self) -> Array:
        """Return (CANVAS_SIZE, CANVAS_SIZE) bool."""
        return np.asarray(cv2.imdecode(_read_ragged_row(self.shard, "ink", self.index), cv2.IMREAD_GRAYSCALE)) > 0

    def read_strokes(self) -> Strokes:
        return _read_skeleton(self.shard, self.index)


@dataclass(frozen=True)
class GlyphDataset:
    """Stored glyphs as the rows of a table. Each becomes an object only while it is in use."""

    files: list[tuple[SafetensorsFile, SafetensorsFile | None]]  # each shard, with its registrations
    classes: list[StyleClass]
    table: Array  # of _ROW_DTYPE

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, row: int) -> StoredGlyph:
        shard_index, index, label, class_index, registration_index, variant, *fields = self.table[row].item()
        shard, file = self.files[shard_index]
        registration = StoredRegistration(file, registration_index, chr(variant), *fields) if file and variant else None
        return StoredGlyph(Label(chr(label) if label else "", *self.classes[class_index]), shard, index, registration)

    def __iter__(self) -> Iterator[StoredGlyph]:
        return map(self.__getitem__, range(len(self)))

    def select(self, rows: Array | slice) -> "GlyphDataset":
        """`rows` is a mask, an array of indices or a slice."""
        return replace(self, table=self.table[rows])

    def filter_chars(self, predicate: Callable[[str], bool]) -> "GlyphDataset":
        """An unlabeled glyph's character is the empty string."""
        codes = [code for code in np.unique(self.table["label"]) if predicate(chr(code) if code else "")]
        return self.select(np.isin(self.table["label"], codes))

    def filter_registered(self) -> "GlyphDataset":
        return self.select(self.table["char"] > 0)

    def sample(self, max_count: int, rng: Generator) -> "GlyphDataset":
        return self.select(rng.permutation(len(self))[:max_count])

    def get_scripts(self) -> Array:
        return np.array([script for script, _ in self.classes])[self.table["class_index"]]

    def split_into_chunks(self, size: int = 4096) -> list["GlyphDataset"]:
        """Return consecutive parts, as jobs for worker processes."""
        return [self.select(slice(start, start + size)) for start in range(0, len(self), size)]

    def group_by_class(self) -> Iterator[tuple[StyleClass, "GlyphDataset"]]:
        for index in sorted(np.unique(self.table["class_index"]), key=self.classes.__getitem__):
            yield self.classes[index], self.select(self.table["class_index"] == index)


def list_shards(directory: Path) -> list[Path]:
    paths = sorted((directory / SHARD_DIRECTORY).glob("[!.]*.safetensors"))
    if not paths:
        raise CalliError(
            translate(
                "{directory} holds no prepared glyphs. Make them with `calli-train prepare`.", directory=directory
            )
        )
    return paths


def load_shards(paths: Sequence[Path]) -> GlyphDataset:
    """Open every glyph, labeled or not."""
    files, tables = [], []
    classes: dict[StyleClass, int] = {}
    for shard_index, path in enumerate(paths):
        shard, registration_path = SafetensorsFile(path, "shard"), get_registration_path(path)
        registrations = SafetensorsFile(registration_path, "fits") if registration_path.exists() else None
        with shard.convert_read_errors():
            table = np.zeros(len(shard["char"]), _ROW_DTYPE)
            table["shard_index"], table["index"], table["label"] = shard_index, range(len(table)), shard["char"]
            indices = [classes.setdefault((script, style), len(classes)) for script, style in shard.header["kinds"]]
            table["class_index"] = np.take(indices, shard["kind"])
            if registrations:
                rows = registrations["glyph"]
                table["registration_index"][rows] = range(len(rows))
                for name, (key, _) in REGISTRATION_COLUMNS.items():
                    table[name][rows] = registrations[key]
        files.append((shard, registrations))
        tables.append(table)
    return GlyphDataset(files, list(classes), np.concatenate(tables))


def load_glyphs(directory: Path, split: Split, include_unlabeled: bool = False) -> GlyphDataset:
    """Open the glyphs of one split. Unlabeled glyphs belong to none until the recognizer has read them."""
    dataset = load_shards(list_shards(directory))
    return dataset.filter_chars(lambda char: get_split(char) == split if char else include_unlabeled)


def load_training_splits(directory: Path, include_unlabeled: bool = False) -> tuple[GlyphDataset, GlyphDataset]:
    """Return the training and validation glyphs, or raise CalliError if either has no labeled glyph."""
    training, validation = load_glyphs(directory, "train", include_unlabeled), load_glyphs(directory, "validation")
    if not (validation and training.table["label"].any()):
        raise CalliError(
            translate(
                "{directory} has too few labeled characters to hold some out for validation. "
                "Add more, or train a LoRA.",
                directory=directory,
            )
        )
    return training, validation


def list_named_styles(dataset: GlyphDataset, min_glyphs: int) -> dict[str, list[str]]:
    """Return each style that has `min_glyphs`, with its scripts, most frequent first. The rest train unnamed."""
    sizes = {style_class: len(group) for style_class, group in dataset.group_by_class()}
    styles: dict[str, list[str]] = {}
    for script, style in sorted(sizes, key=sizes.__getitem__, reverse=True):
        styles.setdefault(style, []).append(script)
    return {
        style: scripts
        for style, scripts in styles.items()
        if style and sum(sizes[script, style] for script in scripts) >= min_glyphs
    }

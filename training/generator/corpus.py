"""The generator's training data, held whole on the device: about 24 kB per glyph and 32 kB per character."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import batched

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from calli_model.devices import get_module_device
from calli_model.models.generator import IMAGE_SIZE, SCRIPTS
from calli_model.models.recognizer import Recognizer
from calli_model.references.lookup import get_exact_reference
from calli_model.skeleton.strokes import CANVAS_SIZE, GLYPH_EXTENT, Strokes, compute_bounds, compute_distance_field
from calli_model.types import Array

from ..data.sampling import compute_balancing_weights
from ..data.shards import GlyphDataset
from ..data.split import get_split
from ..parallel import map_in_parallel
from .labeling import assign_labels, find_candidates, get_common_chars, get_standard_reference, require_glyphs

FIELD_RADIUS = 11.0  # px at IMAGE_SIZE; a skeleton is stored as the field max(0, 1 - distance / FIELD_RADIUS)
PEER_COUNT = 4
# Script and style ids count from 1, and 0 means dropped or unnamed.
CURSIVE_ID, SEAL_ID = SCRIPTS.index("草书") + 1, SCRIPTS.index("篆书") + 1


def _render_field(strokes: Strokes) -> Array:
    distances = compute_distance_field(strokes, IMAGE_SIZE) * (IMAGE_SIZE / CANVAS_SIZE)
    return np.rint(255 * (1 - distances / FIELD_RADIUS).clip(0)).astype(np.uint8)


def _read_glyphs(dataset: GlyphDataset) -> tuple[Array, Array, Array]:
    """Return the ink as packed bits, the skeleton fields, and the stroke widths in arbitrary units."""
    packed, widths = [], []
    for glyph in dataset:
        ink = glyph.read_ink()
        packed.append(np.packbits(ink))
        widths.append(ink.sum() / max(np.diff(ink, axis=0).sum() + np.diff(ink, axis=1).sum(), 1))
    return np.stack(packed), np.stack([_render_field(glyph.read_strokes()) for glyph in dataset]), np.array(widths)


def _render_references(chars: Sequence[str]) -> tuple[Array, Array]:
    """Return (N, 2, S, S) fields, standard and cursive, and the (N,) long sides of the standard skeletons."""
    fields, extents = [], []
    for char in chars:
        standard = get_standard_reference(char)
        fields.append(
            [_render_field(each.strokes) for each in (standard, get_exact_reference(char, "草书") or standard)]
        )
        extents.append(compute_bounds(standard.strokes)[1].max())
    return np.array(fields), np.array(extents)


class DeviceCorpus:
    """Glyphs labeled by the recognizer. The tensors have one row per glyph, except for `fields`.

    Attributes:
        chars: The characters that have reference fields. `labels` index it.
        fields: uint8. Rows 2i and 2i + 1 are character i's standard and cursive references. The glyphs' own skeletons
            follow, from `glyph_field_offset`.
        peers: (N, PEER_COUNT) training glyphs of the same character.
        reference_scales: The size of the character's reference, which the corpus has normalized away.
        scales: The same, reduced further where enlargement has made the strokes unusually wide.
        sampling_weights: A NumPy array, 0 for glyphs that must not be trained on.
        validation_rows: A NumPy array of the labeled glyphs of the validation split.
    """

    def __init__(
        self, dataset: GlyphDataset, recognizer: Recognizer, styles: Sequence[str], extra_chars: Iterable[str] = ()
    ) -> None:
        self.device = get_module_device(recognizer)
        self._bit_shifts = torch.arange(7, -1, -1, dtype=torch.uint8, device=self.device)
        chunks = map_in_parallel(_read_glyphs, dataset.split_into_chunks(), "Loading glyphs")
        packed, glyph_fields, widths = map(np.concatenate, zip(*chunks, strict=True))
        self._packed_ink = self._to_device(packed)

        scripts = np.array([SCRIPTS.index(script) + 1 for script in dataset.get_scripts()])
        chars = self._read_chars(dataset, recognizer, scripts)
        has_label = chars != ""
        # A glyph's own label decides its split; the recognizer's reading does only if it has none.
        split_chars = [chr(code) if code else char for code, char in zip(dataset.table["label"], chars, strict=True)]
        splits = np.array([char and get_split(char) for char in split_chars])
        # Unread 草书 still teaches its brushwork. It is rarely one of the few held-out characters.
        is_training = (splits == "train") | ((splits == "") & (scripts == CURSIVE_ID))
        require_glyphs(dataset.select(is_training & has_label))
        common = get_common_chars()
        frequency_weights = np.array([1.5 if char in common else 1.0 for char in chars])
        self.sampling_weights = compute_balancing_weights(dataset) * frequency_weights * is_training
        self.validation_rows = np.flatnonzero((splits == "validation") & has_label & (scripts != SEAL_ID))

        self.chars = sorted({*chars[has_label].tolist(), *extra_chars})
        labels = np.searchsorted(self.chars, chars)
        drawn = map_in_parallel(_render_references, list(batched(self.chars, 2048)), "Drawing references")
        reference_fields, extents = map(np.concatenate, zip(*drawn, strict=True))
        self.fields = self._to_device(
            np.concatenate([reference_fields.reshape(-1, *glyph_fields.shape[1:]), glyph_fields])
        )
        self.glyph_field_offset = 2 * len(self.chars)

        reference_scales = np.where(has_label, (extents[labels] + 0.06) / GLYPH_EXTENT, 1).clip(0.55, 1)
        classes = dataset.table["class_index"]
        median_widths = {index: np.median(widths[classes == index]) for index in np.unique(classes)}
        width_scales = np.sqrt(1.1 * np.array([median_widths[index] for index in classes]) / widths).clip(0.72, 1)
        style_ids = np.array([styles.index(style) + 1 if style in styles else 0 for _, style in dataset.classes])
        self.scripts, self.styles = self._to_device(scripts), self._to_device(style_ids[classes])
        self.labels, self.has_label = self._to_device(labels), self._to_device(has_label)
        self.reference_scales = self._to_device(reference_scales).float()
        self.scales = self._to_device(np.minimum(reference_scales, width_scales)).float()
        self.peers = self._to_device(_sample_peers(labels, scripts, is_training & has_label & (scripts != SEAL_ID)))

    def _to_device(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.device)

    def _read_chars(self, dataset: GlyphDataset, recognizer: Recognizer, scripts: Array) -> Array:
        """Return the character that each glyph shows, or "" if it is unknown or has no reference."""
        candidates, common = find_candidates(dataset, recognizer.char_indices), get_common_chars()
        is_guessable = torch.tensor([char in common for char in recognizer.chars])
        indices = np.concatenate(
            [
                assign_labels(recognizer, self.get_ink(rows.to(self.device)), candidates[rows.numpy()], is_guessable)
                for rows in torch.arange(len(dataset)).split(256)
            ]
        )
        # The recognizer cannot read 篆书, and must not overrule a label that it has no class for.
        is_guess = candidates[:, 0] < 0
        indices[is_guess & ((scripts == SEAL_ID) | (dataset.table["label"] > 0))] = -1
        return np.array([*recognizer.chars, ""])[indices]

    def get_ink(self, rows: Tensor) -> Tensor:
        """Return (B, 1, CANVAS_SIZE, CANVAS_SIZE), 1 on ink."""
        return (
            ((self._packed_ink[rows][..., None] >> self._bit_shifts) & 1).view(-1, 1, CANVAS_SIZE, CANVAS_SIZE).float()
        )

    def get_small_ink(self, rows: Tensor) -> Tensor:
        return functional.adaptive_avg_pool2d(self.get_ink(rows), IMAGE_SIZE)

    def get_fields(self, indices: Tensor) -> Tensor:
        """Return (B, 1, IMAGE_SIZE, IMAGE_SIZE), from 0 to 1."""
        return self.fields[indices][:, None] / 255


def _sample_peers(labels: Array, scripts: Array, is_eligible: Array) -> Array:
    """草书 is paired only with 草书. A glyph without an eligible peer is its own."""
    keys = (2 * labels + (scripts == CURSIVE_ID)).tolist()
    groups, rng = defaultdict(list), np.random.default_rng(0)
    for row in np.flatnonzero(is_eligible).tolist():
        groups[keys[row]].append(row)
    return np.array([rng.choice(groups.get(key, [row]), PEER_COUNT) for row, key in enumerate(keys)])

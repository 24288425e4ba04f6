"""`calli-train eval`: the paper's Tables 1 and 2, and the measures of typed text. All use the default settings."""

from collections import Counter
from collections.abc import Collection
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from calli_model.errors import CalliError
from calli_model.messages import translate
from calli_model.pipeline import CalliPipeline
from calli_model.prompt.vocabulary import ATTRIBUTES
from calli_model.references.lookup import look_up_references
from calli_model.skeleton.strokes import Strokes
from calli_model.text.char_index import CharIndex
from calli_model.text.charsets import get_charset

from ..data.shards import GlyphDataset, StoredGlyph, load_glyphs
from ..data.split import get_split
from .corruptions import CORRUPTIONS, compute_skeleton_f1
from .few_shot import FewShotSet, score_few_shot
from .metrics import compute_iou, compute_shape_statistics, dilate_skeleton, normalize_ink
from .report import ImageRows, Table, save_report
from .scoring import GlyphBatch, GroundTruth, Scorer, check_ocr, format_prompt, generate_glyphs, has_reference
from .settings import EvaluationSettings
from .style_classifier import LabeledThumbnail, StyleClassifier, create_thumbnail
from .typed_text import LEGIBLE_SCRIPTS, score_typed_text

_CLASSIFIER_GLYPHS_PER_STYLE = 1500
_MAX_TYPED_PER_STYLE = 32
_MAX_ATTRIBUTE_CHARS = _MAX_CORRUPTED_GLYPHS = 24


def evaluate(pipe: CalliPipeline, settings: EvaluationSettings) -> Path:
    """Write results.json and index.html, again after each section. Return the page's path."""
    evaluation = _Evaluation(pipe, settings)
    steps = {
        "typed": evaluation.score_typed_text,
        "common": evaluation.score_common_characters,
        "held-out": evaluation.score_held_out,
        "styles": evaluation.score_styles,
        "attributes": evaluation.score_attributes,
        "corruptions": evaluation.score_corruptions,
    }
    sections = {*settings.sections, *(["held-out"] if "lpips" in settings.sections else [])}
    if not evaluation.can_type:
        sections &= {"held-out", "corruptions"}
    evaluation.save()
    for section, step in steps.items():
        if section in sections:
            step()
            evaluation.save()
    for dataset in evaluation.few_shot_sets:
        evaluation.score_few_shot(dataset)
        evaluation.save()
    return evaluation.save()


def _sample_each_class(dataset: GlyphDataset, styles: Collection[str], max_count: int) -> list[StoredGlyph]:
    rng = np.random.default_rng(0)
    groups = (group for (_, style), group in dataset.group_by_class() if style in styles)
    return [glyph for group in groups for glyph in group.sample(max_count, rng)]


def _look_up_skeleton(char: str, script: str) -> Strokes:
    return look_up_references(CharIndex.of_each(char), script)[0][0].strokes


class _Evaluation:
    def __init__(self, pipe: CalliPipeline, settings: EvaluationSettings) -> None:
        self.pipe, self.settings = pipe, settings
        self.can_type = pipe.networks.recipe.writes_unseen_characters
        self.tables: dict[str, Table] = {}
        self.images: dict[str, ImageRows] = {}
        path = settings.earlier_checkpoint
        self.earlier = CalliPipeline.load(path, pipe.device) if path else None
        if self.earlier and self.earlier.config.base_model_id != pipe.config.base_model_id:
            raise CalliError(
                translate("{path} is of another family, so its LoRAs do not fit. Choose an ancestor.", path=path)
            )
        self.few_shot_sets = [FewShotSet.load(*arguments) for arguments in settings.few_shot_sets]
        self.training_set = load_glyphs(settings.data_directory, "train")
        trained = {style for (_, style), _ in self.training_set.group_by_class()} - set(pipe.config.unlisted_styles)
        self.styles = {style: scripts for style, scripts in pipe.config.styles.items() if style in trained}
        self.held_out_set = load_glyphs(settings.data_directory, settings.split)
        glyphs = map(GroundTruth.read, _sample_each_class(self.held_out_set, self.styles, settings.glyphs_per_style))
        self.ground_truth = [glyph for glyph in glyphs if has_reference(glyph.char, glyph.script)]
        if len(self.ground_truth) < 2:
            raise CalliError(
                translate(
                    "The {split} split of {directory} has under two glyphs in this checkpoint's styles. Add more.",
                    split=settings.split,
                    directory=settings.data_directory,
                )
            )
        self.prompts, self.chars = (
            [each.prompt for each in self.ground_truth],
            [each.char for each in self.ground_truth],
        )
        self.common_chars = [char for char in get_charset("common") if get_split(char) == settings.split]

    def save(self) -> Path:
        title = f"Calli after {self.pipe.base.samples_seen:,} samples, on the {self.settings.split} split"
        return save_report(self.settings.output_directory, title, self.tables, self.images)

    @cached_property
    def classifier(self) -> StyleClassifier:
        """Trained on first use, and cached in the output directory."""
        torch.manual_seed(0)
        classifier = StyleClassifier(list(self.styles), [dataset.name for dataset in self.few_shot_sets])
        path, step_count = self.settings.output_directory / "judge.safetensors", self.settings.classifier_steps
        sizes = [len(self.training_set), *(len(dataset.samples) for dataset in self.few_shot_sets)]
        cache_key = {"hands": classifier.styles, "glyphs": sizes, "steps": step_count}
        if not classifier.restore(path, cache_key):
            thumbnails = [
                LabeledThumbnail(create_thumbnail(glyph.read_ink()), glyph.label.style, glyph.label.script)
                for glyph in _sample_each_class(self.training_set, self.styles, _CLASSIFIER_GLYPHS_PER_STYLE)
            ]
            thumbnails += [
                LabeledThumbnail(create_thumbnail(sample.ink), dataset.name, dataset.script)
                for dataset in self.few_shot_sets
                for sample in dataset.get_samples("train")
            ]
            classifier.fit(thumbnails, min(step_count, len(thumbnails)))
            classifier.save(path, cache_key)
        return classifier

    @cached_property
    def typed(self) -> GlyphBatch:
        return generate_glyphs(self.pipe, self.prompts, self.chars)

    def _add_images(self, batches: dict[str, list]) -> None:
        for prompt in dict.fromkeys(self.prompts):
            indices = np.flatnonzero(np.array(self.prompts) == prompt)
            rows = {name: [inks[index] for index in indices] for name, inks in batches.items()}
            self.images[prompt] = {**self.images.get(prompt, {}), **rows}

    def score_typed_text(self) -> None:
        by_script, by_style = score_typed_text(self.ground_truth, self.typed)
        self.tables |= {"Typed and real glyphs, by script": by_script, "Typed and real glyphs, by style": by_style}
        self._add_images({"real glyphs": [each.ink for each in self.ground_truth], "text mode": self.typed.inks})

    def score_held_out(self) -> None:
        pipe, prompts, rng = self.pipe, self.prompts, np.random.default_rng(0)
        class_sizes = Counter((each.script, each.style) for each in self.ground_truth)
        other_inks = [
            glyph.read_ink()
            for style_class, group in self.training_set.group_by_class()
            for glyph in group.sample(class_sizes[style_class], rng)
        ]
        scorer = Scorer(
            self.classifier,
            self.ground_truth,
            real_features=self.classifier.extract_features(other_inks),
            include_lpips="lpips" in self.settings.sections,
        )
        skeletons = scorer.real.skeletons
        batches = {"real glyphs": scorer.real, "image mode": generate_glyphs(pipe, prompts, skeletons)}
        baselines = {"image mode, dilated skeleton": skeletons}
        if self.can_type:
            batches["text mode"] = self.typed
            baselines["text mode, dilated skeleton"] = [_look_up_skeleton(e.char, e.script) for e in self.ground_truth]
        scored = batches | {
            name: GlyphBatch(list(map(dilate_skeleton, each)), each) for name, each in baselines.items()
        }
        table = {name: scorer.score(batch, is_typed=name.startswith("text")) for name, batch in scored.items()}
        if self.can_type:
            reseeded = generate_glyphs(pipe, prompts[::4], self.chars[::4], seed=1)
            ious = map(compute_iou, map(normalize_ink, reseeded.inks), map(normalize_ink, self.typed.inks[::4]))
            table["text mode"]["IoU of two seeds"] = float(np.mean(list(ious)))
        name = "another style's skeleton"
        batches[name] = generate_glyphs(pipe, prompts, [self._sample_other_skeleton(e, rng) for e in self.ground_truth])
        table[name] = scorer.score_style(batches[name])

        is_correct = {name: scorer.check_predictions(batch)[0] for name, batch in batches.items()}
        masks = {prompt: np.array(prompts) == prompt for prompt in prompts}
        self.tables["Held-out characters"] = table
        self.tables["Style accuracy, by style"] = {
            prompt: {"glyphs": int(mask.sum())} | {name: float(each[mask].mean()) for name, each in is_correct.items()}
            for prompt, mask in masks.items()
        }
        self._add_images({name: batch.inks for name, batch in batches.items()})

    def _sample_other_skeleton(self, glyph: GroundTruth, rng: np.random.Generator) -> Strokes:
        """Choose a glyph of another style, in the same script if that has one."""
        others = [other for other in self.ground_truth if other.style != glyph.style] or [glyph]
        others = [other for other in others if other.script == glyph.script] or others
        return others[rng.integers(len(others))].strokes

    def score_common_characters(self) -> None:
        """A typed character must be read exactly as typed. Styles take turns."""
        table, held_out = {}, self.held_out_set.filter_chars(set(self.common_chars).__contains__)
        for script in LEGIBLE_SCRIPTS:
            if styles := [style for style, scripts in self.styles.items() if scripts[0] == script]:
                chars = self.common_chars[: self.settings.glyphs_per_style * len(styles)]
                typed = generate_glyphs(
                    self.pipe, [format_prompt(script, style) for style in islice(cycle(styles), len(chars))], chars
                )
                dilated = [dilate_skeleton(_look_up_skeleton(char, script)) for char in chars]
                table[script] = {
                    "characters": len(chars),
                    "text mode": float(check_ocr(typed.inks, chars, accept_variants=False).mean()),
                    "dilated skeleton": float(check_ocr(dilated, chars, accept_variants=False).mean()),
                    "from checked forms": float(np.mean(typed.is_checked_form)),
                }
                glyphs = _sample_each_class(held_out, styles, len(chars) // len(styles) + 1)
                if real := [GroundTruth.read(glyph) for glyph in glyphs if glyph.label.script == script]:
                    is_read = check_ocr([each.ink for each in real], [each.char for each in real], accept_variants=True)
                    table[script]["real glyphs"] = float(is_read.mean())
        self.tables["Common characters read by OCR"] = table

    def score_styles(self) -> None:
        """A small style has too few held-out glyphs to be scored on, so here every style types as many characters."""
        table, count = {}, min(self.settings.glyphs_per_style, _MAX_TYPED_PER_STYLE)
        for style, (script, *_) in self.styles.items():
            chars = list(islice((char for char in self.common_chars if has_reference(char, script)), count))
            inks = generate_glyphs(self.pipe, [format_prompt(script, style)] * len(chars), chars).inks
            styles, scripts = self.classifier.predict(self.classifier.extract_features(inks))
            table[format_prompt(script, style)] = {
                "style": styles.count(style) / count,
                "script": scripts.count(script) / count,
            }
        self.tables["Typed text, by style"] = table

    def score_attributes(self) -> None:
        chars = self.common_chars[: min(self.settings.glyphs_per_style, _MAX_ATTRIBUTE_CHARS)]
        prompts = ["楷书", *(f"楷书 {name}" for name in ATTRIBUTES)]
        inks = {prompt: generate_glyphs(self.pipe, [prompt] * len(chars), chars).inks for prompt in prompts}
        self.tables["Attributes"] = {prompt: compute_shape_statistics(each) for prompt, each in inks.items()}
        self.images["Attributes"] = inks

    def score_corruptions(self) -> None:
        glyphs = self.ground_truth[:: len(self.ground_truth) // _MAX_CORRUPTED_GLYPHS + 1]
        images = [
            Image.fromarray(~each.ink).convert("L").resize((512, 512), Image.Resampling.BICUBIC) for each in glyphs
        ]
        self.tables["Corrupted images"] = {
            name: {"skeleton F1": float(np.mean([compute_skeleton_f1(image, name) for image in images]))}
            for name in CORRUPTIONS
        }

    def score_few_shot(self, dataset: FewShotSet) -> None:
        heading, settings = f"Few-shot style: {dataset.name}", self.settings
        self.tables[heading], self.images[heading] = score_few_shot(
            self.pipe, self.classifier, dataset, settings.shot_counts, self.earlier, "lpips" in settings.sections
        )

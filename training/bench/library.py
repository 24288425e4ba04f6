"""Timings of library calls."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
import torch

from calli_model.batch.compose import compose_batch
from calli_model.batch.lists import parse_list
from calli_model.diffusion.logit_constraints import LogitConstraints
from calli_model.export.font import build_font
from calli_model.export.pdf import build_pdf
from calli_model.export.svg import build_piece_svg
from calli_model.imaging.page_segmentation import split_page
from calli_model.piece.compose import Trimmings, compose
from calli_model.piece.render import paint
from calli_model.pipeline import CalliPipeline
from calli_model.practice.sheet import compose_practice_sheets
from calli_model.skeleton.skeletonize import skeletonize
from calli_model.skeleton.strokes import draw_strokes, render_proximity_map
from calli_model.sources.exact_strokes import ExactStrokeSource
from calli_model.text.char_index import CharIndex

from .timing import PROMPT, Timing, measure_median_seconds, sample_text

_RUNNING_PROMPT = "行书 王羲之"


@torch.no_grad()
def _run_baseline(pipe: CalliPipeline) -> None:
    """Sample the ink model as diffusers would by default: 20 steps, with guidance at each."""
    conditions = pipe.encode_text(CharIndex.of(sample_text(16)), PROMPT).conditions
    source = ExactStrokeSource(pipe.networks)
    size = pipe.config.architecture.image_size
    maps = np.stack([render_proximity_map(each.polylines, size) for each in source.build_skeletons(conditions)])
    proximity_maps = torch.from_numpy(maps)[:, None]
    denoiser = source.create_denoiser(conditions, proximity_maps, interval=(0, 1))
    pipe.networks.recipe.sample(denoiser, torch.randn_like(proximity_maps), 20, LogitConstraints(proximity_maps))


def _write_shapes(pipe: CalliPipeline, length: int, prompt: str, exact_strokes: bool) -> None:
    pipe.write(sample_text(length), prompt, exact_strokes=exact_strokes)


def _write_images(pipe: CalliPipeline, length: int, prompt: str, exact_strokes: bool) -> None:
    for glyph in pipe.write(sample_text(length), prompt, exact_strokes=exact_strokes):
        glyph.image(256)


def _paint_piece(pipe: CalliPipeline, length: int) -> None:
    trimmings = Trimmings(inscription="丙午年春书", seals=["长乐"])
    paint(compose(pipe, pipe.write(sample_text(length), PROMPT), "auto", trimmings)[0])


def _build_batch_pdf(pipe: CalliPipeline, row_count: int) -> None:
    rows = parse_list("\n".join(sample_text(3) for _ in range(row_count)))[0]
    build_pdf(compose_batch(pipe, rows, PROMPT)[0])


def _build_practice_pdf(pipe: CalliPipeline, length: int) -> None:
    build_pdf(compose_practice_sheets(pipe, CharIndex.of(sample_text(length)), [PROMPT])[0])


def _time(name: str, function: Callable[[], object], repeat_count: int, item_count: int = 1) -> Timing:
    return Timing(name, measure_median_seconds(function, repeat_count) / item_count)


def run_benchmarks(pipe: CalliPipeline) -> Iterator[Timing]:
    """A "shape" is a glyph's 128 px logits. A "glyph" also has its ink rendered at 256 px."""
    float32 = CalliPipeline.load(device=pipe.device, dtype=torch.float32)
    yield _time("baseline: a shape among 16", partial(_run_baseline, float32), 2, 16)
    matrix = torch.randn(1024, 1024)
    yield _time("a 1024 x 1024 float32 matrix product", lambda: matrix @ matrix, 30)
    for name, function, variant, length, prompt, exact_strokes, repeat_count in (
        ("a glyph alone", _write_images, pipe, 1, PROMPT, False, 9),
        ("a glyph among 64", _write_images, pipe, 64, PROMPT, False, 2),
        ("a glyph among 64, in 行书", _write_images, pipe, 64, _RUNNING_PROMPT, False, 2),
        ("a glyph among 640", _write_images, pipe, 640, PROMPT, False, 1),
        ("a shape among 64, with exact strokes", _write_shapes, pipe, 64, PROMPT, True, 2),
        ("a shape among 32, with exact strokes, in float32", _write_shapes, float32, 32, PROMPT, True, 2),
    ):
        yield _time(name, partial(function, variant, length, prompt, exact_strokes), repeat_count, length)
    yield _time("a signed piece of 28", partial(_paint_piece, pipe, 28), 3)
    yield _time("a signed piece of 280", partial(_paint_piece, pipe, 280), 1)
    yield _time("a batch of 20 names, as PDF", partial(_build_batch_pdf, pipe, 20), 1)
    yield _time("a practice sheet of 14, as PDF", partial(_build_practice_pdf, pipe, 14), 1)

    glyphs = pipe.write(sample_text(28), PROMPT)
    piece = compose(pipe, glyphs, "hall")[0]
    photo, page = glyphs[0].image(3000).convert("RGB").resize((4000, 3000)), paint(piece).image
    dot = draw_strokes([np.array([[0.1, 0.1], [0.15, 0.17]])], 512, 20) / 255
    for size in (512, 2048):
        # Copies, because a glyph caches its traced strokes.
        render = partial(lambda size: [replace(glyph).density(size) for glyph in glyphs[:4]], size)
        yield _time(f"render one glyph's ink at {size} px", render, 3, 4)
    yield _time("skeletonize 12 megapixels", lambda: skeletonize(photo), 5)
    yield _time("restyle one image", lambda: pipe.restyle([glyphs[1].image()], PROMPT), 5)
    yield _time("edit one stroke", lambda: pipe.edit(glyphs, "3", dot, "add"), 5)
    yield _time("split a page of 28", lambda: split_page(page), 3)
    yield _time("SVG of 28", lambda: build_piece_svg(piece), 3)
    yield _time("PDF of 28", lambda: build_pdf(piece), 3)
    yield _time("a font of 128", lambda: build_font(pipe, sample_text(128), PROMPT), 1)

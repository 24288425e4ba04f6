import subprocess
import sys

import cv2
import numpy as np
import pytest
import torch
from conftest import ROOT, compute_iou, get_error_message

from calli_model import CalliPipeline, CharIndex
from calli_model.skeleton.strokes import compute_distance_transform, draw_strokes, transform_points


def test_one_glyph_for_each_character(poem):
    assert [glyph.char for glyph in poem] == list("春眠不觉晓")
    image = poem[0].image(300)
    assert (image.mode, image.size, image.getpixel((0, 0)), image.getextrema()) == ("L", (300, 300), 255, (0, 255))


@pytest.mark.parametrize("batch_size", [1, 3])
def test_batch_size_changes_nothing(pipe, poem, batch_size):
    again = pipe.write("春眠不觉晓", "顏體", seed=0, batch_size=batch_size)
    assert min(compute_iou(a.image(), b.image()) for a, b in zip(poem, again, strict=True)) > 0.99


def test_a_glyph_depends_on_its_seed_and_position_alone(pipe, poem):
    other = pipe.write("春天", "楷书 颜真卿", seed=0)
    assert compute_iou(other[0].image(), poem[0].image()) > 0.99
    first, second = pipe.write("永永", "楷书 颜真卿")
    assert 0.4 < compute_iou(first.image(), second.image()) < 0.9


def test_the_global_rng_is_unchanged():
    before = torch.get_rng_state()
    CalliPipeline.load().write("永", "篆书")
    assert torch.equal(before, torch.get_rng_state())


def test_attributes_change_weight_and_aspect(pipe):
    plain, bold, thin, wide, tall = (pipe.write("春國", f"颜真卿 {word}") for word in ("", "粗", "细", "扁", "长"))
    ink = [sum(glyph.coverage(128).sum() for glyph in glyphs) for glyphs in (thin, plain, bold)]
    assert 1.1 * ink[0] < ink[1] < ink[2] / 1.1
    shapes = [glyphs[0].box[2] / glyphs[0].box[3] for glyphs in (tall, plain, wide)]
    assert 1.15 * shapes[0] < shapes[1] < shapes[2] / 1.15


def test_restyling_keeps_strokes_where_they_were(pipe, poem):
    (glyph,) = pipe.restyle([poem[0].image()], "隶书")
    assert glyph.char is None
    assert compute_iou(glyph.image(), poem[0].image()) > 0.4


def test_edges_stay_sharp_when_enlarged(poem):
    coverage = poem[0].coverage(1024)
    edge = sum(map(len, cv2.findContours((coverage > 0.5).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]))
    assert 0.5 < np.count_nonzero((coverage > 0.02) & (coverage < 0.98)) / edge < 2


def test_redo_changes_only_the_selected_glyphs(pipe, poem):
    again = pipe.redo(poem, "2,晓", seed=9)
    assert [a is b for a, b in zip(poem, again, strict=True)] == [True, False, True, True, False]
    assert compute_iou(again[1].image(), poem[1].image()) < 0.9
    assert np.array_equal(again[1].logits, pipe.redo(poem, "2", seed=9)[1].logits)


def test_redo_differs_even_with_the_same_seed(pipe, poem):
    once = pipe.redo(poem, "1", seed=0)
    twice = pipe.redo(once, "1", seed=0)
    assert len({glyphs[0].logits.tobytes() for glyphs in (poem, once, twice)}) == 3


@pytest.mark.parametrize("action", ["add", "erase", "move"])
def test_an_edit_leaves_the_rest_in_place(pipe, action):
    glyphs = pipe.write("犬", "颜真卿 扁", exact_strokes=True)
    dot = glyphs[0].skeleton[3]
    stroke = [np.array([[0.45, 0.7], [0.5, 0.77]])] if action == "add" else [dot]
    (edited,) = pipe.edit(glyphs, "1", draw_strokes(stroke, 512, 30) / 255, action, (0.08, -0.04))
    target = transform_points(stroke, lambda points: np.add(points, (0.08, -0.04))) if action == "move" else stroke
    before, after = (glyph.coverage(256) > 0.5 for glyph in (glyphs[0], edited))
    assert (after[draw_strokes(target, 256) > 0].mean() > 0.5) == (action != "erase")
    away = compute_distance_transform(draw_strokes(stroke + target, 256)) > 30
    assert (before & after & away).sum() / ((before | after) & away).sum() > 0.95


@pytest.mark.parametrize(
    "options", [{"seed": -1}, {"steps": 0}, {"guidance": float("nan")}, {"batch_size": 0}, {"structure": 9}]
)
def test_out_of_range_settings_are_refused(pipe, options):
    assert "must be" in get_error_message(pipe.write, "永", "楷书", **options)


def test_warnings_go_to_the_logger(pipe, caplog):
    pipe.write("花", "篆书")
    assert caplog.messages == list(pipe.encode_text(CharIndex.of("花"), "篆书").warnings) != []


def test_encoding_imports_no_model_library():
    program = """
import sys
from calli_model import CalliPipeline, CharIndex
assert len(CalliPipeline.load().encode_text(CharIndex.of("\\u6c38"), "regular script")) == 1
assert not {"diffusers", "transformers"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)


def test_progress_rises_to_its_total(pipe):
    reports = []
    pipe.write("一二三", "楷书", batch_size=2, progress=lambda done, total, _: reports.append(done / total))
    assert reports == sorted(reports) and reports[0] < 0.5 and reports[-1] == 1


def test_inputs_follow_the_weights(poem):
    networks = []
    offloaded = CalliPipeline.load(device="meta", dtype=torch.float32, load_to_device=networks.append)
    (glyph,) = offloaded.write("春", "楷书 颜真卿")
    assert networks and compute_iou(glyph.image(), poem[0].image()) > 0.97


def test_half_precision_writes_the_same_glyph(poem):
    (glyph,) = CalliPipeline.load(device="cpu", dtype=torch.float16).write("春", "楷书 颜真卿")
    assert compute_iou(glyph.image(), poem[0].image()) > 0.97


@pytest.mark.parametrize(
    ("prompt", "script", "embedding_name"),
    [
        ("赵孟頫", "楷书", "赵孟頫"),
        ("行书 赵孟頫", "行书", "赵孟頫 行书"),
        ("董其昌", "行书", "董其昌 行书"),
        ("草书 董其昌", "草书", "董其昌"),
        ("怀素", "草书", "怀素"),
    ],
)
def test_a_name_and_a_script_select_the_embedding(pipe, prompt, script, embedding_name):
    style = pipe.parse_prompt(prompt)[0]
    assert (style.script, dict(style.built_in.style_weights)) == (script, {embedding_name: 1.0})

import numpy as np
from conftest import CORPUS_CHARS, compute_iou, run_train_command
from PIL import Image

from calli_model.imaging.page import Label
from calli_model.references.lookup import get_exact_reference
from calli_model.skeleton.skeletonize import extract_glyph_ink
from calli_model.skeleton.strokes import SKELETON_EXTENT, compute_bounds, draw_strokes, fit_strokes
from training.lora.sample_references import extract_references
from training.lora.samples import TrainingSample


def test_a_lora_learns_a_style(pipe, corpus_directory, tmp_path, capsys):
    (samples := tmp_path / "samples").mkdir()
    for char in CORPUS_CHARS[2:]:
        Image.open(corpus_directory / f"甲{char}.png").save(samples / f"{char}.png")
    path = tmp_path / "out/style.safetensors"
    run_train_command("lora", samples, "--name", "颜真卿", "--script", "楷书", "--steps", 12, "-o", path)
    assert Image.open(tmp_path / "out/style-sheet.png").height == 3 * 128
    assert capsys.readouterr().out.splitlines()[0] == str(path)
    unseen = Image.open(corpus_directory / "甲永.png")
    expected = 255 * ~extract_glyph_ink(unseen)
    before, after = (
        compute_iou(255 * (variant.restyle([unseen], "Yan Zhenqing")[0].coverage(256) < 0.5), expected)
        for variant in (pipe, pipe.with_lora(path))
    )
    assert after > before + 0.1


def test_samples_become_references_under_the_variant_that_they_show():
    def create_sample(label, shown):
        strokes = fit_strokes(get_exact_reference(shown, "楷书").strokes, SKELETON_EXTENT)
        return TrainingSample(label, Label(label, 1.0, True), draw_strokes(strokes, 256, 10) > 127, strokes)

    samples = [create_sample(*pair) for pair in (("发", "髮"), ("口", "口"), ("", "山"))]
    references = extract_references(samples, "楷书")
    assert list(references) == ["髮", "口"] and not extract_references(samples, "篆书")
    assert np.allclose(compute_bounds(references["口"]), compute_bounds(get_exact_reference("口", "楷书").strokes))

import numpy as np
from PIL import Image

from calli_model.rendering import shape_upscaler
from calli_model.serialization.safetensors_file import SafetensorsFile
from training.ink_texture import task
from training.ink_texture.__main__ import train_shape_upscaler
from training.ink_texture.outlines import compute_target_distance, degrade_outline, draw_brush_strokes


def test_bundled_upscaler_beats_interpolation_on_unseen_strokes():
    rng = np.random.default_rng(123)
    errors = np.zeros(2)
    for _ in range(4):
        target = compute_target_distance(draw_brush_strokes(rng))
        probability = degrade_outline(target, rng).astype(np.float32)
        bicubic = np.asarray(Image.fromarray(probability).resize(target.shape, Image.Resampling.BICUBIC)) - 0.5
        errors += [
            ((field > 0) != (target > 0)).sum() for field in (shape_upscaler.upscale_shape(probability), bicubic)
        ]
    assert errors[0] < 0.8 * errors[1]


def test_command_writes_weights_with_the_bundled_layout(tmp_path, monkeypatch):
    monkeypatch.setattr(task, "_CROPS_PER_SCAN", 1)
    Image.fromarray(~draw_brush_strokes(np.random.default_rng(0))).save(tmp_path / "scan.png")
    (tmp_path / "metadata.csv").write_text("file_name,char_px\nscan.png,500\n")
    output_path = tmp_path / "upscaler.safetensors"
    train_shape_upscaler.main([str(tmp_path), "-o", str(output_path), "--samples", "4096"], standalone_mode=False)
    actual, expected = (
        {name: array.shape for name, array in SafetensorsFile(path, shape_upscaler.FILE_KIND).read_arrays().items()}
        for path in (output_path, shape_upscaler.WEIGHTS_PATH)
    )
    assert actual == expected

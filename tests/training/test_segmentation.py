import numpy as np
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from page_fixtures import draw_glyph, draw_page
from PIL import ImageOps

from calli_model.imaging.script_classification import extract_script_features
from calli_model.imaging.segmentation_network import SCRIPTS
from calli_model.imaging.segmenter import load_segmenter
from calli_model.skeleton.skeletonize import extract_glyph_ink
from training.segmentation.batches import TileSampler, compute_losses
from training.segmentation.command import train_segmenter


@settings(max_examples=4)
@given(st.integers(0, 10**6))
def test_the_bundled_network_predicts_the_synthetic_targets(seed):
    images = [ImageOps.invert(draw_glyph(char, 9, 190)) for char in "永和九年一"]
    sampler = TileSampler([[np.asarray(image.crop(image.getbbox())) for image in images]])
    batch = sampler.sample_batch(8, np.random.default_rng(seed))
    output = load_segmenter()(batch.images)
    mirrored = batch._replace(ink=batch.ink.flip(3), maps=batch.maps.flip(3))
    losses, mirrored_losses = compute_losses(output, batch), compute_losses(output, mirrored)
    assert all(losses[name] < 0.6 * mirrored_losses[name] for name in ("ink", "center", "offset"))


def test_the_command_trains_and_saves_a_segmenter(tmp_path):
    images = {script: draw_glyph("永", script=script) for script in ("楷书", "草书")}
    for script, image in images.items():
        (directory := tmp_path / "glyphs" / f"某人 {script}" / "永").mkdir(parents=True)
        image.save(directory / "1.png")
    (tmp_path / "scans").mkdir()
    draw_page("山高水长", 2, colors=("#d8c8a0", "black")).save(tmp_path / "scans" / "1.png")
    arguments = [tmp_path / "glyphs", "-o", tmp_path / "run", "--backgrounds", tmp_path / "scans", "--samples", 32]
    train_segmenter.main(list(map(str, arguments)), standalone_mode=False)
    network = load_segmenter(tmp_path / "run" / "segmenter.safetensors")
    assert network.conv_in[1].num_batches_tracked == 2
    features = extract_script_features(network, [extract_glyph_ink(image) for image in images.values()])
    assert torch.equal(network.script_head(features).argmax(1), torch.tensor([SCRIPTS.index(name) for name in images]))

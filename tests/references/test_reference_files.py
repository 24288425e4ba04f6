import numpy as np
import pytest
from conftest import get_error_message
from font_fixtures import save_bar_font

from calli_model.references.font_file import FontFile
from calli_model.references.storage import SkeletonTable, encode_skeletons


@pytest.mark.parametrize("flavor", ["woff", "woff2"])
def test_web_fonts_render_like_truetype(tmp_path, flavor):
    expected, font = (FontFile(save_bar_font(tmp_path / f"font.{each}", each)) for each in (None, flavor))
    assert font.render_char("一").sum() == pytest.approx(216 * 27, rel=0.05)
    assert np.array_equal(font.render_char("一"), expected.render_char("一"))
    assert font.render_char("二") is None


@pytest.mark.parametrize("flavor", [None, "woff", "woff2"])
def test_a_truncated_font_is_refused(tmp_path, flavor):
    path = save_bar_font(tmp_path / "font.bin", flavor)
    path.write_bytes(path.read_bytes()[:120])
    assert "not a font" in get_error_message(FontFile, path)


def test_skeletons_round_trip_within_half_a_grid_step():
    rng = np.random.default_rng(0)
    skeletons = [[rng.random((count, 2)) for count in counts] for counts in ((1, 5), (9,), (2, 2, 3))]
    table = SkeletonTable(encode_skeletons(skeletons))
    for expected, strokes in zip(skeletons, table, strict=True):
        assert list(map(len, strokes)) == list(map(len, expected))
        assert np.concatenate(strokes) == pytest.approx(np.concatenate(expected), abs=0.5 / 256 + 1e-6)

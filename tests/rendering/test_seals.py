import cv2
import numpy as np
import pytest

from calli_model import CalliError
from calli_model.rendering.drawable import shift_window
from calli_model.rendering.seals import create_seal


def render_coverage(seal, size=200):
    return seal.render_coverage(np.eye(2, 3) * size, (size, size))


def test_seal_reads_down_its_right_column_first():
    lines = 1 - render_coverage(create_seal("一國國國"))[16:184, 16:184]
    quarters = [lines[y : y + 84, x : x + 84].mean() for x in (84, 0) for y in (0, 84)]
    assert quarters[0] < 0.5 * min(quarters[1:])


def test_relief_seal_prints_less_paste_than_intaglio_seal():
    assert render_coverage(create_seal("清风", "朱文")).mean() < 0.45 < render_coverage(create_seal("清风")).mean()


@pytest.mark.parametrize(
    ("text", "keep", "converted"), [("余氏之印", "", "餘"), ("范伟", "", "範"), ("雨后", "后", "後")]
)
def test_surnames_and_kept_characters_are_not_converted(text, keep, converted):
    seal = create_seal(text, keep=keep)
    assert converted not in "".join(seal.warnings)
    assert not np.array_equal(seal.distance, create_seal(text.replace(keep or text[0], converted)).distance)


def test_paste_is_uneven_and_edges_are_worn():
    seal, matrix = create_seal("一"), np.eye(2, 3) * 600
    density = seal.render_density(matrix, (600, 600))
    field = density[60:220, 60:540]
    assert field.mean() > 0.7
    assert field.std() > 0.05
    top_edge = (cv2.blur(density, (5, 5))[:, 80:520] > 0.4).argmax(0)
    assert 3 < np.ptp(top_edge) < 30
    window = seal.render_density(shift_window(matrix, 101, 57), (100, 100))
    assert np.abs(window - density[57:157, 101:201]).mean() < 0.005


@pytest.mark.parametrize(("text", "oblong"), [("山" * 17, False), ("山" * 5, True)])
def test_too_many_characters_are_refused(text, oblong):
    with pytest.raises(CalliError, match=str(len(text))):
        create_seal(text, oblong=oblong)

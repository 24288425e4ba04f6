"""Replacements for `CalliPipeline.sample`, for tests of what happens before and after it."""

import numpy as np
import pytest

from calli_model import CalliPipeline
from calli_model.skeleton.strokes import draw_strokes


class SamplingStartedError(Exception):
    pass


@pytest.fixture
def stub_sampling(monkeypatch):
    """Draw each reference skeleton with an even line, without running a network."""

    def sample(_pipe, conditioning, *_arguments, **_options):
        pairs = [(condition, condition.reference.strokes) for condition in conditioning.conditions]
        return [
            condition.create_glyph(np.where(draw_strokes(strokes, 128, 6), 8, -8).astype(np.float32), strokes)
            for condition, strokes in pairs
        ]

    monkeypatch.setattr(CalliPipeline, "sample", sample)


@pytest.fixture
def forbid_sampling(monkeypatch):
    def sample(*_arguments, **_options):
        raise SamplingStartedError

    monkeypatch.setattr(CalliPipeline, "sample", sample)

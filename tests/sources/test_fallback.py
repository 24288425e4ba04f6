from types import SimpleNamespace

from calli_model.sources.interface import generate_in_batches


def test_declined_glyphs_fall_back_in_order():
    first = SimpleNamespace(generate=lambda batch, _: [char if char in "ace" else None for char in batch])
    last = SimpleNamespace(generate=lambda batch, _: [char.upper() for char in batch])
    assert "".join(generate_in_batches([first, last], "abcdefg", batch_size=3)) == "aBcDeFG"

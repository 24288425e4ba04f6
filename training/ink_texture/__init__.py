"""Train the network that upscales glyph shapes for the ink renderer."""

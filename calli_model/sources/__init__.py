"""Glyph sources: the ways to turn a glyph's condition into its shape."""

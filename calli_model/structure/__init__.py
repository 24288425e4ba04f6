"""Deform a reference skeleton to a style's proportions without changing how its strokes meet."""

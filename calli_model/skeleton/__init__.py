"""Stroke centerlines: thinning, tracing, editing and rasterization."""

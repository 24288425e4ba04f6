"""Raster rendering of ink, paper and seals."""

"""Output files: images, SVG, PDF and TrueType."""

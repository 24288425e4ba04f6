"""Learn a new style from a few samples."""

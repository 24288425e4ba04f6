"""Data, training and evaluation for Calli. Runs without ComfyUI."""

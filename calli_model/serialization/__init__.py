"""File formats: safetensors containers, checkpoints and atomic writes."""

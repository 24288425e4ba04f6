"""From images of glyphs to training batches."""

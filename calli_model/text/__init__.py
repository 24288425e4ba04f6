"""Text normalization, tokenization and conversion to traditional characters."""

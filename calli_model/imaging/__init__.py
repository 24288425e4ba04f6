"""Image input: decoding, ink segmentation and page splitting."""

"""Training of the page segmentation network on synthetic pages."""

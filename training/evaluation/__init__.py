"""Score a checkpoint on characters that it was not trained on."""

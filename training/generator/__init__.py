"""Training tasks of the recognizer and the structure generator. Their batches are finished on the device."""

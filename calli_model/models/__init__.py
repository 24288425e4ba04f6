"""Neural networks: the structure generator, the ink model, the recognizer and LoRA adapters."""

"""Batches: one piece for each row of a list."""

"""Noise schedules and sampling loops."""

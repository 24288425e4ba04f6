"""Measurements behind the layout's constants."""

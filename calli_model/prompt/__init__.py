"""Prompt parsing: from Chinese or English text to a script, a blend of styles and attributes."""

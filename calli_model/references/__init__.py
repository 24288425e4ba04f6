"""The reference skeleton of each character in each script."""

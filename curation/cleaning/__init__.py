"""Finds and removes duplicates and broken files."""

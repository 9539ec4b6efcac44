"""Finds the faults of cameras, and keeps the regions of their pictures that are to be ignored."""

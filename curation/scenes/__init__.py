"""Tells which frames show one viewpoint or clip."""

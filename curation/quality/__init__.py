"""Scores images, and tags their degradations."""

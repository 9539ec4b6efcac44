"""Pixels in, pixels or numbers out. Nothing here knows of FiftyOne."""

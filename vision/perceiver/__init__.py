"""Rates how strongly an image shows each degradation."""

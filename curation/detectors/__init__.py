"""Trains detectors, and measures them."""

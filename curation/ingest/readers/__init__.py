"""Finds the labels in a delivery, and the image that each belongs to."""

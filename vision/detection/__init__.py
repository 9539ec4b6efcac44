"""Finds objects, of a model's own classes or of any that are named."""

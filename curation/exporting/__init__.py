"""Writes datasets out for training."""

"""Readers for annotation formats."""

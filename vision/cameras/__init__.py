"""Judges what a fixed camera shows against what it usually shows."""

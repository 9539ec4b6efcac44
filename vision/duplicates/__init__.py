"""Finds the copies of a picture: candidates from small sketches, and verdicts from pixels."""

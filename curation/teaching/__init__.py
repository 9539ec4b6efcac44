"""Labelling in rounds, with a detector that learns from each round's corrections."""

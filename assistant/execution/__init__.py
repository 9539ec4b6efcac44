"""Checks the steps of a plan, and carries them out."""

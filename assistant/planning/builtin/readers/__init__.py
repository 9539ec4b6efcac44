"""Reads the values that a clause gives its step."""

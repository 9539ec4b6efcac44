"""Reads a selection out of words: first its parts, and then how they are joined."""

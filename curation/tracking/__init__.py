"""Follows objects through videos and stills."""

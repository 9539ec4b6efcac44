"""Backups, and clearing out what nothing refers to."""

"""Splits datasets, and picks what to label."""

"""Answers questions about a dataset, and changes nothing."""

"""Brings images, videos, PDFs and their labels into a dataset."""

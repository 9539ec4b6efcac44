"""Brings images, videos, PDFs and archives into a dataset."""
